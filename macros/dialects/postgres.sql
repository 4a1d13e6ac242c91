{# From version 14, `extract` gives an exact numeric, and reads a naive timestamp or a date as UTC. Infinity is null. #}
{% macro postgres__to_micros(timestamp) %}
  {% do return('case when isfinite({0}) then cast(extract(epoch from {0}) * 1000000 as bigint) end'.format(timestamp)) %}
{% endmacro %}

{# An interval is multiplied by a double, which cannot hold the microseconds of a far date. #}
{% macro postgres__from_micros(micros) %}
  {% do return("(timestamp '1970-01-01' + ({0}) / 1000000 * interval '1 second' + mod({0}, 1000000) * interval '1 microsecond')".format(micros)) %}
{% endmacro %}

{# `coalesce` takes a domain to its base type. #}
{% macro postgres__is_date(timestamp) %}
  {% do return("pg_typeof(coalesce({}, null)) = cast('date' as regtype)".format(timestamp)) %}
{% endmacro %}

{% macro postgres__has_type(value, families) %}
  {% set patterns = {
    'boolean': 'bool', 'integer': 'int[248]', 'decimal': 'numeric', 'float': 'float[48]', 'text': 'text|varchar|bpchar|name|citext',
    'enum': 'enum', 'uuid': 'uuid', 'date': 'date', 'timestamp': 'timestamp(tz)?', 'zoned': 'timestamptz', 'interval': 'interval'
  } %}
  {% set name = "case when typtype = 'e' then 'enum' else cast(typname as text) end" %}
  {% do return("(select {} ~ '^({})$' from pg_type where oid = pg_typeof(coalesce({}, null)))".format(name, feature_store.any_pattern(patterns, families), value)) %}
{% endmacro %}

{#
  Only an overloaded function can give a type that depends on its argument's, and no built-in one fits. So this
  makes a pair, in the model's schema, the first time that a model needs them.
#}
{% macro postgres__widen_number(value) %}
  {% set is_built = model.resource_type == 'model' and model.config.materialized != 'ephemeral' %}
  {% set schema = adapter.quote(model.schema if is_built else target.schema) %}
  {% set function = schema ~ '.feature_store_widen' %}
  {% if flags.WHICH not in ['compile', 'generate'] %}
    {% call statement('create_widen', auto_begin=false) %}
      do $do$ begin
        if to_regnamespace($name${{ schema }}$name$) is null then
          create schema {{ schema }};
        end if;
        if to_regprocedure($name${{ function }}(anyelement)$name$) is null then
          create function {{ function }}(double precision) returns double precision language sql immutable parallel safe as 'select $1';
          create function {{ function }}(anyelement) returns anyelement language sql immutable parallel safe as 'select $1';
        end if;
      exception when unique_violation or duplicate_function then
        null; -- another thread was first
      end $do$
    {% endcall %}
  {% endif %}
  {% do return('{}({})'.format(function, feature_store.postgres_as_unicode(value))) %}
{% endmacro %}

{% macro postgres__to_inexact(amount) %}
  {% do return('({} * cast(1 as double precision))'.format(amount)) %}
{% endmacro %}

{% macro postgres__magnitude(amount) -%}
    case
        when pg_typeof({{ amount }}) = cast('interval' as regtype) then extract(epoch from cast(cast({{ amount }} as text) as interval))
        else cast(cast({{ amount }} as text) as double precision)
    end
{%- endmacro %}

{# A sum of reals would be a real, and this makes them doubles. #}
{% macro postgres__summable(number) %}
  {% do return('(' ~ number ~ ' * 1)') %}
{% endmacro %}

{# A quoted literal takes the type of what is beside it. #}
{% macro postgres__zero() %}
  {% do return("'0'") %}
{% endmacro %}

{% macro postgres__sums_intervals() %}
  {% do return(true) %}
{% endmacro %}

{# Booleans and UUIDs have no min or max, but arrays of anything have. #}
{% macro postgres__to_orderable(value) %}
  {% do return('case when {0} is not null then array[{0}] end'.format(value)) %}
{% endmacro %}

{% macro postgres__from_orderable(value) %}
  {% do return('(' ~ value ~ ')[1]') %}
{% endmacro %}

{% macro postgres__nan_to_null(number) %}
  {% do return("case when cast({0} as text) <> 'NaN' then {0} end".format(number)) %}
{% endmacro %}

{% macro postgres__clean_value(value) %}
  {% set is_nan = "pg_typeof(coalesce({0}, null)) in ('real', 'double precision', 'numeric') and cast({0} as text) = 'NaN'".format(value) %}
  {% do return('case when {} then null collate "C" else {} end'.format(is_nan, value)) %}
{% endmacro %}

{% macro postgres__utc_columns(names, zoned) %}
  {% set columns = feature_store.default__utc_columns([], zoned) %}
  {% for name in names if name not in zoned %}
    {% do columns.append(feature_store.postgres_as_unicode(name) ~ ' as ' ~ name) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}

{% macro postgres__zoned_type() %}
  {% do return('timestamp with time zone') %}
{% endmacro %}

{% macro postgres__row_checksum(columns) %}
  {% do return('hashtextextended(cast(row(' ~ columns | join(', ') ~ ') as text), 0)') %}
{% endmacro %}

{% macro postgres__stores_ctes() %}
  {% do return(true) %}
{% endmacro %}

{# Without the offset, the planner pastes a column's expression into each use, and evaluates every copy. #}
{% macro postgres__as_inlined(body) %}
  {% do return('as not materialized (' ~ body ~ '\n    offset 0\n)') %}
{% endmacro %}

{#
  The planner has no statistics for computed columns, and guesses few rows a key. Then a nested loop, or a merge on
  the key alone, makes a join quadratic. And compiling these long select lists takes longer than running them.
#}
{% macro postgres__prepare_plan() %}
  {% do run_query('set local enable_nestloop = off; set local enable_mergejoin = off; set local jit = off') %}
{% endmacro %}

{#
  A value of any type, whose `upper` and `ilike` follow Unicode whatever the database's locale. Text takes the
  collation, which other types drop from a null where they would refuse it.
#}
{% macro postgres_as_unicode(value) %}
  {% do return('coalesce({}, null collate "und-x-icu")'.format(value)) %}
{% endmacro %}

{# Standard SQL, and dbt's cross-database macros where warehouses share no spelling. #}

{% macro default__to_micros(timestamp) %}
  {% set epoch = "cast('1970-01-01 00:00:00' as " ~ dbt.type_timestamp() ~ ')' %}
  {% set moment = 'cast(' ~ timestamp ~ ' as ' ~ dbt.type_timestamp() ~ ')' %}
  {% do return('cast(' ~ dbt.datediff(epoch, moment, 'microsecond') | trim ~ ' as ' ~ dbt.type_bigint() ~ ')') %}
{% endmacro %}

{% macro default__from_micros(micros) %}
  {% set epoch = "cast('1970-01-01 00:00:00' as " ~ dbt.type_timestamp() ~ ')' %}
  {% do return(dbt.dateadd('microsecond', micros, epoch) | trim) %}
{% endmacro %}

{# Standard SQL cannot ask for a type, but only a date's text is this short. #}
{% macro default__is_date(timestamp) %}
  {% do return("length(cast(coalesce({}, cast('2000-01-01' as date)) as {})) = 10".format(timestamp, dbt.type_string())) %}
{% endmacro %}

{% macro default__has_type(value, families) %}
  {% do return('cast(null as boolean)') %}
{% endmacro %}

{% macro default__unless_alike(key, text, types, alike) %}
  {% do return(key if alike else text) %}
{% endmacro %}

{% macro default__equal_keys(label_key, table_key) %}
  {% do return(label_key ~ ' = ' ~ table_key) %}
{% endmacro %}

{# The error of a failed cast quotes its text. #}
{% macro default__fail_with(message) %}
  {% do return('cast({} as boolean) is null'.format(message)) %}
{% endmacro %}

{% macro default__to_double(number) %}
  {% do return('cast(' ~ number ~ ' as double precision)') %}
{% endmacro %}

{# Standard SQL cannot ask for a value's type. This is right wherever integers divide as doubles. #}
{% macro default__widen_number(value) %}
  {% do return(value) %}
{% endmacro %}

{% macro default__to_inexact(amount) %}
  {% do return(feature_store.to_double(amount)) %}
{% endmacro %}

{% macro default__magnitude(amount) %}
  {% do return(feature_store.to_double(amount)) %}
{% endmacro %}

{% macro default__summable(number) %}
  {% do return(number) %}
{% endmacro %}

{% macro default__averageable(number) %}
  {% do return(feature_store.summable(number)) %}
{% endmacro %}

{% macro default__from_summable(number, value_type) %}
  {% do return(number) %}
{% endmacro %}

{% macro default__zero() %}
  {% do return('0') %}
{% endmacro %}

{% macro default__sums_intervals() %}
  {% do return(false) %}
{% endmacro %}

{% macro default__to_orderable(value) %}
  {% do return(value) %}
{% endmacro %}

{% macro default__from_orderable(value) %}
  {% do return(value) %}
{% endmacro %}

{% macro default__nan_to_null(number) %}
  {% do return("case when lower(cast({0} as {1})) not in ('nan', '-nan') then {0} end".format(number, dbt.type_string())) %}
{% endmacro %}

{# Right where NaN differs from itself and text is binary, as the standards have them. #}
{% macro default__clean_value(value) %}
  {% do return('case when {0} = {0} then {0} end'.format(value)) %}
{% endmacro %}

{% macro default__clean_columns(names) %}
  {% set columns = [] %}
  {% for name in names %}
    {% do columns.append(feature_store.clean_value(name) ~ ' as ' ~ name) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}

{% macro default__utc_columns(names, zoned) %}
  {% set columns = names | reject('in', zoned) | list %}
  {% for name in zoned %}
    {% do columns.append(feature_store.from_micros(feature_store.to_micros(name)) ~ ' as ' ~ name) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}

{% macro default__zoned_type() %}
  {% do return(none) %}
{% endmacro %}

{% macro default__uncleanable_columns(relation, names) %}
  {% do return([]) %}
{% endmacro %}

{% macro default__ordered_array(value, position) %}
  {% do return('array_agg({0} order by {1}) filter (where {0} is not null)'.format(value, position)) %}
{% endmacro %}

{% macro default__select_arrays(keys, columns, arrays, rows) %}
    select
        {{ keys }}
        {%- for array in arrays %},
        {{ feature_store.ordered_array('({} is not null)'.format(array.column) if array.presence else array.column, 'place') }} as {{ array.name }}
        {%- endfor %}
    from {{ rows }}
    group by {{ keys }}
{%- endmacro %}

{# Ten digits of an MD5, read through `ascii` because no way to parse hexadecimal is common. #}
{% macro default__row_checksum(columns) %}
  {% set fields = [] %}
  {% for name in columns %}
    {% do fields.append('coalesce(' ~ dbt.hash(name) | trim ~ ", '-')") %}
  {% endfor %}
  {% set digest = dbt.hash(dbt.concat(fields) | trim) | trim %}
  {% set digits = [] %}
  {% for place in range(10) %}
    {% do digits.append('mod(ascii(substr({}, {}, 1)), 39) * cast({} as {})'.format(digest, place + 1, 16 ** place, dbt.type_bigint())) %}
  {% endfor %}
  {% do return('cast(' ~ digits | join(' + ') ~ ' as decimal(28, 0))') %}
{% endmacro %}

{% macro default__has_moving_frames() %}
  {% do return(false) %}
{% endmacro %}

{% macro default__window_call(function, argument, window) %}
  {% do return('{}({}){}'.format(function, argument, window)) %}
{% endmacro %}

{% macro default__has_ordered_aggregates() %}
  {% do return(false) %}
{% endmacro %}

{% macro default__asof_join() %}
  {% do return(none) %}
{% endmacro %}

{% macro default__stores_ctes() %}
  {% do return(false) %}
{% endmacro %}

{% macro default__as_inlined(body) %}
  {% do return('as (' ~ body ~ '\n)') %}
{% endmacro %}

{% macro default__prepare_plan() %}
{% endmacro %}

{% macro default__replace_table(target, existing, staged, sql) %}
  {% call statement('main') %}
    {{ get_create_table_as_sql(false, staged, sql) }}
  {% endcall %}
  {% do drop_relation_if_exists(existing) %}
  {% do adapter.rename_relation(staged, target) %}
  {% do create_indexes(target) %}
{% endmacro %}

{% macro default__replace_rows(target, staged, sql, keys, timestamp, marker) %}
  {# Not dbt's own CREATE, which would hold the markers to the model's contract. #}
  {% call statement('main') %}
    {{ config.get('sql_header') or '' }}
    create table {{ staged }} as (
    {{ sql }}
    )
  {% endcall %}
  {% call statement('delete_rows') %}
    delete from {{ target }}
    where exists (
        select 1 from {{ staged }} as markers
        where markers.{{ marker }}
            and {{ feature_store.equal_columns('markers', target.include(database=false, schema=false) | string, keys) }}
            and markers.{{ timestamp }} <= {{ target.include(database=false, schema=false) }}.{{ timestamp }}
    )
  {% endcall %}
  {% set columns = get_quoted_csv(adapter.get_columns_in_relation(target) | map(attribute='name')) %}
  {% call statement('insert_rows') %}
    insert into {{ target }} ({{ columns }}) select {{ columns }} from {{ staged }} where {{ marker }} is null
  {% endcall %}
  {% do adapter.drop_relation(staged) %}
{% endmacro %}

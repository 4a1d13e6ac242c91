{% macro duckdb__to_micros(timestamp) %}
  {% do return('epoch_us(' ~ timestamp ~ ')') %}
{% endmacro %}

{% macro duckdb__from_micros(micros) %}
  {% do return('make_timestamp(' ~ micros ~ ')') %}
{% endmacro %}

{% macro duckdb__is_date(timestamp) %}
  {% do return("typeof({}) = 'DATE'".format(timestamp)) %}
{% endmacro %}

{% macro duckdb__has_type(value, families) %}
  {% set patterns = {
    'boolean': 'BOOLEAN', 'integer': '[A-Z]*INT(EGER)?|"NULL"', 'decimal': 'DECIMAL.*[)]', 'float': 'FLOAT|DOUBLE', 'text': 'VARCHAR|JSON',
    'enum': 'ENUM.*[)]', 'uuid': 'UUID', 'date': 'DATE', 'timestamp': 'TIMESTAMP[A-Z_ ]*', 'interval': 'INTERVAL'
  } %}
  {% do return(feature_store.duckdb_type_matches(value, feature_store.any_pattern(patterns, families))) %}
{% endmacro %}

{# Integers of any width are alike. The catalog is not asked, so that the SQL is the same before the tables exist. #}
{% macro duckdb__unless_alike(key, text, types, alike) %}
  {% set names = feature_store.format_each("regexp_replace(typeof({}), '^[A-Z]*INT$', 'INTEGER')", types) %}
  {% do return(feature_store.duckdb_choose(names | join(' = '), key, text)) %}
{% endmacro %}

{% macro duckdb__equal_keys(label_key, table_key) %}
  {% do return(feature_store.matched_keys(label_key, table_key, label_key, table_key, false) | join(' = ')) %}
{% endmacro %}

{% macro duckdb__fail_with(message) %}
  {% do return('error({}) is null'.format(message)) %}
{% endmacro %}

{% macro duckdb__to_double(number) %}
  {% do return('cast(' ~ number ~ ' as double)') %}
{% endmacro %}

{% macro duckdb__widen_number(value) %}
  {% do return(feature_store.duckdb_convert_if(value, '[A-Z]*INT(EGER)?|FLOAT|DECIMAL.*[)]', 'try_cast(' ~ value ~ ' as double)')) %}
{% endmacro %}

{% macro duckdb__to_inexact(amount) %}
  {% do return(feature_store.duckdb_if_interval(amount, amount, feature_store.to_double(amount))) %}
{% endmacro %}

{% macro duckdb__magnitude(amount) %}
  {% do return(feature_store.duckdb_if_interval(amount, 'epoch(try_cast({} as interval))'.format(amount), feature_store.to_double(amount))) %}
{% endmacro %}

{# Intervals have no sum, but their microseconds have. #}
{% macro duckdb__summable(number) %}
  {% do return(feature_store.duckdb_if_interval(number, 'epoch_us(try_cast({} as interval))'.format(number), number)) %}
{% endmacro %}

{% macro duckdb__from_summable(number, value_type) %}
  {% do return(feature_store.duckdb_if_interval(value_type, 'to_microseconds(try_cast({} as bigint))'.format(number), number)) %}
{% endmacro %}

{% macro duckdb__sums_intervals() %}
  {% do return(true) %}
{% endmacro %}

{% macro duckdb__nan_to_null(number) %}
  {% do return('case when not isnan({0}) then {0} end'.format(number)) %}
{% endmacro %}

{% macro duckdb__clean_value(value) %}
  {% set not_nan = "if(typeof({0}) in ('FLOAT', 'DOUBLE') and isnan(try_cast({0} as double)), null, {0})".format(value) %}
  {% do return(feature_store.duckdb_convert_if(value, 'VARCHAR|ENUM.*[)]', 'cast(' ~ value ~ ' as varchar)', not_nan, ' collate "binary"')) %}
{% endmacro %}

{% macro duckdb__clean_columns(names) %}
  {% do return([feature_store.duckdb__clean_value('columns(*)')]) %}
{% endmacro %}

{# Zoned columns all become naive, or comparing one with the timestamp would use the connection's zone. #}
{% macro duckdb__utc_columns(names, zoned) %}
  {% set timestamp = zoned[0] %}
  {% set others = 'columns(* exclude (' ~ timestamp ~ '))' %}
  {% set naive = 'make_timestamp(epoch_us(try_cast(' ~ others ~ ' as timestamptz)))' %}
  {% do return([
    'make_timestamp(' ~ feature_store.duckdb__to_micros(timestamp) ~ ') as ' ~ timestamp,
    feature_store.duckdb_convert_if(others, 'TIMESTAMP WITH TIME ZONE', naive)
  ]) %}
{% endmacro %}

{# Sorting a list costs less than an ordered aggregate. #}
{% macro duckdb__ordered_array(value, position) %}
  {% set items = 'list(struct_pack(sorted_by := {1}, item := {0})) filter (where {0} is not null)'.format(value, position) %}
  {% do return('list_transform(list_sort({}), lambda pair: pair.item)'.format(items)) %}
{% endmacro %}

{# The arrays share one list and one sort. It is by the columns themselves, which spares the sort that `place` takes. #}
{% macro duckdb__select_arrays(keys, columns, arrays, rows) %}
    select
        {{ keys }}
        {%- for array in arrays %},
        {%- if array.presence %}
        list_transform(items, lambda item: item.has_{{ array.column }}) as {{ array.name }}
        {%- else %}
        list_filter(list_transform(items, lambda item: item.{{ array.column }}), lambda item: item is not null) as {{ array.name }}
        {%- endif %}
        {%- endfor %}
    from (
        select {{ keys }}, list_sort(list(struct_pack(
            {%- for column in columns %}
            has_{{ column }} := {{ column }} is not null, {{ column }}{{ ',' if not loop.last }}
            {%- endfor %}
        ))) as items
        from {{ rows }}
        group by {{ keys }}
    )
{%- endmacro %}

{# 128-bit numbers hash as the xor of their halves, which makes 0 and -1 alike; their text does not. #}
{% macro duckdb__row_checksum(columns) %}
  {% set hashes = [] %}
  {% for name in columns %}
    {% do hashes.append("if(typeof({0}) similar to '.*(HUGEINT|UUID|DECIMAL.(19|[23][0-9]),).*', hash(cast({0} as varchar)), hash({0}))".format(name)) %}
  {% endfor %}
  {% do return('cast(hash(hash(' ~ hashes | join(', ') ~ ')) >> 1 as bigint)') %}
{% endmacro %}

{# Frames run on segment trees, so they cost log(window) a row, and next to nothing when they are empty. #}
{% macro duckdb__has_moving_frames() %}
  {% do return(true) %}
{% endmacro %}

{# The first three take half the time of the plain spellings. DuckDB's own `min_by` and `max_by` skip null values. #}
{% macro duckdb__window_call(function, argument, window) %}
  {% set spellings = {
    'count': 'cast(sum(if({1} is null, 0e0, 1e0)){2} as bigint)' if argument != '*',
    'min': 'arg_min({1}, {1}){2}',
    'max': 'arg_max({1}, {1}){2}',
    'min_by': 'arg_min_null({1}){2}',
    'max_by': 'arg_max_null({1}){2}'
  } %}
  {% do return((spellings.get(function) or '{0}({1}){2}').format(function, argument, window)) %}
{% endmacro %}

{% macro duckdb__has_ordered_aggregates() %}
  {% do return(true) %}
{% endmacro %}

{% macro duckdb__asof_join() %}
  {% do return('asof join') %}
{% endmacro %}

{# Where it guesses that there are few labels, as it may for one key, an ASOF join would be a quadratic loop. #}
{% macro duckdb__prepare_plan() %}
  {% do run_query('set asof_loop_join_threshold = 0') %}
{% endmacro %}

{% macro duckdb__stores_ctes() %}
  {% do return(true) %}
{% endmacro %}

{% macro duckdb__as_inlined(body) %}
  {% do return('as not materialized (' ~ body ~ '\n)') %}
{% endmacro %}

{#
  `yes` if a `condition` on types holds, else `no`, each with a type of its own. A CASE must have one type, but a
  struct's field can be chosen while the query is bound. So the SQL is right for any column, and the same whether or
  not its table exists yet.
#}
{% macro duckdb_choose(condition, yes, no) %}
  {% do return("struct_extract(struct_pack(yes := {}, no := {}), if({}, 'yes', 'no'))".format(yes, no, condition)) %}
{% endmacro %}

{% macro duckdb_if_interval(value, yes, no) %}
  {% do return(feature_store.duckdb_choose("typeof({}) = 'INTERVAL'".format(value), yes, no)) %}
{% endmacro %}

{# `converted` if the type of `value` matches `types`, else `otherwise`. #}
{% macro duckdb_convert_if(value, types, converted, otherwise=none, suffix='') %}
  {% set matches = feature_store.duckdb_type_matches(value, types) %}
  {% do return(feature_store.duckdb_choose(matches, 'if({}, {}, null){}'.format(matches, converted, suffix), otherwise or value)) %}
{% endmacro %}

{# In a list, even an untyped null has a type by then; the two dots match the list's brackets. #}
{% macro duckdb_type_matches(value, types) %}
  {% do return("(typeof([{}]) similar to '({})..')".format(value, types)) %}
{% endmacro %}

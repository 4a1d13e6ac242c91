{# What differs between warehouses. Each has a version in default.sql; a warehouse's file overrides some. #}

{# A timestamp, with or without a zone, or a date, as microseconds since 1970 UTC. #}
{% macro to_micros(timestamp) %}
  {% do return(adapter.dispatch('to_micros', 'feature_store')(timestamp)) %}
{% endmacro %}

{# Microseconds since 1970 as a naive UTC timestamp. #}
{% macro from_micros(micros) %}
  {% do return(adapter.dispatch('from_micros', 'feature_store')(micros)) %}
{% endmacro %}

{# A condition: whether a timestamp, which may be null, is of the type DATE. #}
{% macro is_date(timestamp) %}
  {% do return(adapter.dispatch('is_date', 'feature_store')(timestamp)) %}
{% endmacro %}

{#
  A condition: whether the type of `value` is in one of `families`, or null where SQL cannot tell. They are boolean,
  integer, decimal, float, text, enum, uuid, date, timestamp and interval; and zoned, where there is a `zoned_type`.
#}
{% macro has_type(value, families) %}
  {% do return(adapter.dispatch('has_type', 'feature_store')(value, families)) %}
{% endmacro %}

{# `key` if the two `types`, as values, compare without loss, else `text`. That is sure if `alike`, and may be so if not. #}
{% macro unless_alike(key, text, types, alike) %}
  {% do return(adapter.dispatch('unless_alike', 'feature_store')(key, text, types, alike)) %}
{% endmacro %}

{# A condition on two sides of a join: whether a label's key is a feature table's. #}
{% macro equal_keys(label_key, table_key) %}
  {% do return(adapter.dispatch('equal_keys', 'feature_store')(label_key, table_key)) %}
{% endmacro %}

{# A condition that holds if the text `message` is null, and otherwise fails the query with it. #}
{% macro fail_with(message) %}
  {% do return(adapter.dispatch('fail_with', 'feature_store')(message)) %}
{% endmacro %}

{% macro to_double(number) %}
  {% do return(adapter.dispatch('to_double', 'feature_store')(number)) %}
{% endmacro %}

{# A value of any type: a number becomes a double, and anything else stays as it is. #}
{% macro widen_number(value) %}
  {% do return(adapter.dispatch('widen_number', 'feature_store')(value)) %}
{% endmacro %}

{# A number as a double, or an interval as it is. #}
{% macro to_inexact(amount) %}
  {% do return(adapter.dispatch('to_inexact', 'feature_store')(amount)) %}
{% endmacro %}

{# A number, or an interval's seconds, as a double, for tests to measure differences by. #}
{% macro magnitude(amount) %}
  {% do return(adapter.dispatch('magnitude', 'feature_store')(amount)) %}
{% endmacro %}

{# A number or an interval in a type whose sum is exact, or a double for floats. #}
{% macro summable(number) %}
  {% do return(adapter.dispatch('summable', 'feature_store')(number)) %}
{% endmacro %}

{# The same for a mean, which also takes booleans where the warehouse can cast them. #}
{% macro averageable(number) %}
  {% do return(adapter.dispatch('averageable', 'feature_store')(number)) %}
{% endmacro %}

{# A sum or a mean of those as an interval again, if `value_type` is one. #}
{% macro from_summable(number, value_type) %}
  {% do return(adapter.dispatch('from_summable', 'feature_store')(number, value_type)) %}
{% endmacro %}

{# The sum of nothing, whatever the type. #}
{% macro zero() %}
  {% do return(adapter.dispatch('zero', 'feature_store')()) %}
{% endmacro %}

{# Whether `summable` takes intervals. #}
{% macro sums_intervals() %}
  {% do return(adapter.dispatch('sums_intervals', 'feature_store')()) %}
{% endmacro %}

{# A value of any type in a form that has a min and a max, and the way back. #}
{% macro to_orderable(value) %}
  {% do return(adapter.dispatch('to_orderable', 'feature_store')(value)) %}
{% endmacro %}

{% macro from_orderable(value) %}
  {% do return(adapter.dispatch('from_orderable', 'feature_store')(value)) %}
{% endmacro %}

{% macro nan_to_null(number) %}
  {% do return(adapter.dispatch('nan_to_null', 'feature_store')(number)) %}
{% endmacro %}

{# A value of any type: NaN becomes null, and text compares by code point. #}
{% macro clean_value(value) %}
  {% do return(adapter.dispatch('clean_value', 'feature_store')(value)) %}
{% endmacro %}

{# Select-list items that give at least the columns `names`, cleaned, under their own names. #}
{% macro clean_columns(names) %}
  {% do return(adapter.dispatch('clean_columns', 'feature_store')(names)) %}
{% endmacro %}

{# The same, as a user's SQL sees them: those in `zoned`, of which the table's timestamp is the first, are naive UTC. #}
{% macro utc_columns(names, zoned) %}
  {% do return(adapter.dispatch('utc_columns', 'feature_store')(names, zoned)) %}
{% endmacro %}

{# The type of the columns that `utc_columns` has to be told of; none if it finds them itself. #}
{% macro zoned_type() %}
  {% do return(adapter.dispatch('zoned_type', 'feature_store')()) %}
{% endmacro %}

{# Those of a relation's columns `names`, bare and in lower case, that `clean_value` cannot make compare by code point. #}
{% macro uncleanable_columns(relation, names) %}
  {% do return(adapter.dispatch('uncleanable_columns', 'feature_store')(relation, names)) %}
{% endmacro %}

{# An aggregate: the non-null values of `value`, in an array ordered by the unique column `position`. #}
{% macro ordered_array(value, position) %}
  {% do return(adapter.dispatch('ordered_array', 'feature_store')(value, position)) %}
{% endmacro %}

{#
  A select of `keys` and arrays of each key's `rows`, whose `place` orders them as `columns` do, nulls first. Each of
  `arrays` has a `name`, a `column`, and whether it holds that column's `presence` in place of its non-null values.
#}
{% macro select_arrays(keys, columns, arrays, rows) %}
  {% do return(adapter.dispatch('select_arrays', 'feature_store')(keys, columns, arrays, rows)) %}
{% endmacro %}

{# A number that stands for the values of `columns`, and that can be summed over any number of rows. #}
{% macro row_checksum(columns) %}
  {% do return(adapter.dispatch('row_checksum', 'feature_store')(columns)) %}
{% endmacro %}

{# Whether a frame can have bounds of its own on each row, at a cost far below rows times window. #}
{% macro has_moving_frames() %}
  {% do return(adapter.dispatch('has_moving_frames', 'feature_store')()) %}
{% endmacro %}

{#
  `function(argument)` followed by the OVER clause `window`, whose frame is never empty. With moving frames, it may
  be `min_by` or `max_by` of a value, null or not, and a rank.
#}
{% macro window_call(function, argument, window) %}
  {% do return(adapter.dispatch('window_call', 'feature_store')(function, argument, window)) %}
{% endmacro %}

{# Whether there is an aggregate `first(value order by ...) filter (where ...)`, which the grouped plan needs. #}
{% macro has_ordered_aggregates() %}
  {% do return(adapter.dispatch('has_ordered_aggregates', 'feature_store')()) %}
{% endmacro %}

{# The keyword of a join to the nearest earlier row, or none where there is no such join. #}
{% macro asof_join() %}
  {% do return(adapter.dispatch('asof_join', 'feature_store')()) %}
{% endmacro %}

{# Whether a CTE with several readers is planned and computed once. #}
{% macro stores_ctes() %}
  {% do return(adapter.dispatch('stores_ctes', 'feature_store')()) %}
{% endmacro %}

{# What follows a CTE's name to have its `body` computed anew for each reader, rather than stored. #}
{% macro as_inlined(body) %}
  {% do return(adapter.dispatch('as_inlined', 'feature_store')(body)) %}
{% endmacro %}

{# Runs whatever the warehouse must be told, in the model's transaction, to plan these queries well. #}
{% macro prepare_plan() %}
  {% do adapter.dispatch('prepare_plan', 'feature_store')() %}
{% endmacro %}

{# Makes `target`, which is `existing` or none, a table of the rows of `sql`. `staged` is a name to work under. #}
{% macro replace_table(target, existing, staged, sql) %}
  {% do adapter.dispatch('replace_table', 'feature_store')(target, existing, staged, sql) %}
{% endmacro %}

{#
  Applies the rows of `sql` to `target`. A row whose `marker` is true deletes its key's rows from its timestamp
  on; the other rows are then inserted.
#}
{% macro replace_rows(target, staged, sql, keys, timestamp, marker) %}
  {% do adapter.dispatch('replace_rows', 'feature_store')(target, staged, sql, keys, timestamp, marker) %}
{% endmacro %}

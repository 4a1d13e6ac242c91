{#
  What an aggregation can ask for, whatever the plan and the window. Each operation takes a frame, which is one
  feature's view of its key's events, and gives SQL. A frame has:

    value       the input column, null on rows that do not match
    value_type  a null of that column's type
    match       a column that is null on rows that are not matching events; none if all rows are
    now         the moment asked for
    parameters  the aggregation's own

  For plans and windows it also has `plan`, `window`, `key_columns`, `id` (none without event ids), `events` (their
  CTE) and `strict` (whether it ends a microsecond before `now`).
#}

{# `function(argument)` over the window, where `function` is count, sum, min, max or var_samp. #}
{% macro fold(frame, function, argument) %}
  {% do return(frame.operations.fold(frame, function, argument)) %}
{% endmacro %}

{# The value of the 'first' or 'last' matching event. #}
{% macro pick(frame, end) %}
  {% do return(frame.operations.pick(frame, end) | trim) %}
{% endmacro %}

{# The time of the newest matching event. #}
{% macro newest_time(frame) %}
  {% do return(frame.operations.newest_time(frame)) %}
{% endmacro %}

{# How many different values there are. #}
{% macro count_values(frame) %}
  {% do return(frame.operations.count_values(frame)) %}
{% endmacro %}

{# The most frequent value, and the smallest of equals. #}
{% macro commonest_value(frame) %}
  {% do return(frame.operations.commonest_value(frame)) %}
{% endmacro %}

{% macro if_matching(frame, sql) %}
  {% do return('case when {} is not null then {} end'.format(frame.match, sql) if frame.match else sql) %}
{% endmacro %}

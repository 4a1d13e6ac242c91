{#
  An aggregation is one file, with a macro called `aggregation__<name>` that returns:

    reads       what it takes from an event: 'value' (the column, where the filter holds), 'match' (the filter)
    takes       the families of types (see `has_type`) that its column may have, unless it takes any
    numeric     whether its result is a number whatever its column, or an interval if it sums intervals
    parameters  the keys that a feature must give it, if any; a frame has their values under `parameters`
    value       a macro from a frame to the SQL of its result, made of the operations in plans/operations.sql
    state       a macro from a frame to what a latest model keeps of the CTE `frame.events`. That is `parts`: the SQL
                of aggregates over each key's events, or over the select in `rows` if it gives one. With `one_row`,
                a condition that leaves one of those rows a key, the parts are that row's columns.
#}
{% macro find_aggregation(name) %}
  {% set found = feature_store['aggregation__' ~ name] %}
  {% do return(found() if found is defined else none) %}
{% endmacro %}

{# Only for error messages, since not every dbt can list a package's macros. #}
{% macro aggregation_names() %}
  {% set names = [] %}
  {% for name in feature_store.keys() | sort if name.startswith('aggregation__') %}
    {% do names.append(name.split('__', 1)[1]) %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}

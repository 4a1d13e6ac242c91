{#
  Every aggregation by name. A macro called `aggregation__<name>` registers one, and returns:

    reads    what it takes from an event: 'value' (the column, where the filter holds), 'match' (the filter)
    numeric  whether its result is always a number
    value    a macro from a frame to the SQL of its result, on a timeline (frames.sql) or grouped (pairs.sql)
    state    a macro from a frame to what a latest model keeps for its lifetime form: `parts`, the SQL of
             aggregates over each key's events, or over the selects in `rows` if it gives those
#}
{% macro aggregations() %}
  {% set found = {} %}
  {% for name in feature_store.keys() | sort if name.startswith('aggregation__') %}
    {% do found.update({name.split('__', 1)[1]: feature_store[name]()}) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}

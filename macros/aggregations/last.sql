{% macro aggregation__last() %}
  {% do return({'reads': ['value', 'match'], 'numeric': false, 'value': feature_store.last_event_value, 'state': feature_store.last_event_state}) %}
{% endmacro %}

{% macro last_event_value(frame) %}
  {% do return(feature_store.pick(frame, 'last')) %}
{% endmacro %}

{% macro last_event_state(frame) %}
  {% do return(feature_store.picked_state(frame, 'last')) %}
{% endmacro %}

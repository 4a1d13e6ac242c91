{% macro aggregation__first() %}
  {% do return({'reads': ['value', 'match'], 'numeric': false, 'value': feature_store.first_event_value, 'state': feature_store.first_event_state}) %}
{% endmacro %}

{% macro first_event_value(frame) %}
  {% do return(feature_store.pick(frame, 'first')) %}
{% endmacro %}

{% macro first_event_state(frame) %}
  {% do return(feature_store.picked_state(frame, 'first')) %}
{% endmacro %}

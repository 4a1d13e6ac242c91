{% macro aggregation__max() %}
  {% do return({'reads': ['value'], 'numeric': false, 'value': feature_store.max_value, 'state': feature_store.max_state}) %}
{% endmacro %}

{% macro max_value(frame) %}
  {% do return(feature_store.fold(frame, 'max', frame.value)) %}
{% endmacro %}

{% macro max_state(frame) %}
  {% do return({'parts': ['max({})'.format(frame.value)]}) %}
{% endmacro %}

{% macro aggregation__max() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.ordered_types(), 'numeric': false,
    'value': feature_store.max_value, 'state': feature_store.max_state
  }) %}
{% endmacro %}

{% macro max_value(frame) %}
  {% do return(feature_store.from_orderable(feature_store.fold(frame, 'max', feature_store.to_orderable(frame.value)))) %}
{% endmacro %}

{% macro max_state(frame) %}
  {% do return({'parts': [feature_store.from_orderable('max({})'.format(feature_store.to_orderable(frame.value)))]}) %}
{% endmacro %}

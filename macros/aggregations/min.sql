{% macro aggregation__min() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.ordered_types(), 'numeric': false,
    'value': feature_store.min_value, 'state': feature_store.min_state
  }) %}
{% endmacro %}

{% macro min_value(frame) %}
  {% do return(feature_store.from_orderable(feature_store.fold(frame, 'min', feature_store.to_orderable(frame.value)))) %}
{% endmacro %}

{% macro min_state(frame) %}
  {% do return({'parts': [feature_store.from_orderable('min({})'.format(feature_store.to_orderable(frame.value)))]}) %}
{% endmacro %}

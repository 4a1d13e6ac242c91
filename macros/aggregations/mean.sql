{% macro aggregation__mean() %}
  {% do return({'reads': ['value'], 'numeric': true, 'value': feature_store.mean_value, 'state': feature_store.mean_state}) %}
{% endmacro %}

{% macro mean_value(frame) %}
  {% do return(feature_store.nan_to_null(feature_store.fold(frame, 'avg', feature_store.to_double(frame.value)))) %}
{% endmacro %}

{% macro mean_state(frame) %}
  {% do return({'parts': [
    'nullif(count({}), 0)'.format(frame.value),
    'sum({})'.format(feature_store.to_double(frame.value))
  ]}) %}
{% endmacro %}

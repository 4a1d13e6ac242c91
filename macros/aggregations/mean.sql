{% macro aggregation__mean() %}
  {% do return({'reads': ['value'], 'numeric': true, 'value': feature_store.mean_value, 'state': feature_store.mean_state}) %}
{% endmacro %}

{% macro mean_value(frame) %}
  {% set total, count = feature_store.fold(frame, 'sum', feature_store.to_double(frame.value)), feature_store.fold(frame, 'count', frame.value) %}
  {% do return(feature_store.nan_to_null('{} / nullif({}, 0)'.format(total, count))) %}
{% endmacro %}

{% macro mean_state(frame) %}
  {% do return({'parts': ['nullif(count({}), 0)'.format(frame.value), 'sum({})'.format(feature_store.to_double(frame.value))]}) %}
{% endmacro %}

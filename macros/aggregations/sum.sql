{% macro aggregation__sum() %}
  {% do return({'reads': ['value'], 'numeric': true, 'value': feature_store.sum_value, 'state': feature_store.sum_state}) %}
{% endmacro %}

{% macro sum_value(frame) %}
  {% do return(feature_store.nan_to_null('coalesce({}, 0)'.format(feature_store.fold(frame, 'sum', feature_store.summable(frame.value))))) %}
{% endmacro %}

{% macro sum_state(frame) %}
  {% do return({'parts': ['nullif(count({}), 0)'.format(frame.value), 'sum({})'.format(feature_store.summable(frame.value))]}) %}
{% endmacro %}

{% macro aggregation__sum() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.summable_types(), 'numeric': true,
    'value': feature_store.sum_value, 'state': feature_store.sum_state
  }) %}
{% endmacro %}

{% macro sum_value(frame) %}
  {% set total = 'coalesce({}, {})'.format(feature_store.fold(frame, 'sum', feature_store.summable(frame.value)), feature_store.zero()) %}
  {% do return(feature_store.from_summable(feature_store.nan_to_null(total), frame.value_type)) %}
{% endmacro %}

{% macro sum_state(frame) %}
  {% do return(feature_store.total_state(frame, feature_store.summable(frame.value))) %}
{% endmacro %}

{% macro aggregation__mean() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.summable_types(), 'numeric': true,
    'value': feature_store.mean_value, 'state': feature_store.mean_state
  }) %}
{% endmacro %}

{# The sum is exact where it can be, and only then becomes a double. #}
{% macro mean_value(frame) %}
  {% set total = feature_store.fold(frame, 'sum', feature_store.averageable(frame.value)) %}
  {% set count = feature_store.to_double('nullif({}, 0)'.format(feature_store.fold(frame, 'count', frame.value))) %}
  {% do return(feature_store.from_summable(feature_store.nan_to_null(total ~ ' / ' ~ count), frame.value_type)) %}
{% endmacro %}

{% macro mean_state(frame) %}
  {% do return(feature_store.total_state(frame, feature_store.averageable(frame.value))) %}
{% endmacro %}

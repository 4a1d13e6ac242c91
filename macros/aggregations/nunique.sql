{% macro aggregation__nunique() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.ordered_types() + ['enum'], 'numeric': true,
    'value': feature_store.count_values, 'state': feature_store.tally_state
  }) %}
{% endmacro %}

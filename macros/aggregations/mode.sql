{% macro aggregation__mode() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.ordered_types(), 'numeric': false,
    'value': feature_store.commonest_value, 'state': feature_store.tally_state
  }) %}
{% endmacro %}

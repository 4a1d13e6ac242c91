{% macro aggregation__std() %}
  {% do return({
    'reads': ['value'], 'takes': feature_store.number_types(), 'numeric': true,
    'value': feature_store.std_value, 'state': feature_store.std_state
  }) %}
{% endmacro %}

{# Warehouses raise an error when a variance overflows, so values whose squares could are counted apart. #}
{% macro std_arguments(frame) %}
  {% set number = feature_store.to_double(frame.value) %}
  {% do return([
    'case when abs({0}) <= 1e150 then {0} end'.format(number),
    'case when abs({0}) > 1e150 then 1 end'.format(number)
  ]) %}
{% endmacro %}

{% macro std_value(frame) %}
  {% set number, overflow = feature_store.std_arguments(frame) %}
  {% do return('case when {} = 0 then sqrt({}) end'.format(
    feature_store.fold(frame, 'count', overflow), feature_store.fold(frame, 'var_samp', number)
  )) %}
{% endmacro %}

{# The pivot is the mean, about which the deviations sum to 0. Clamping makes it exact for a repeated value. #}
{% macro std_state(frame) %}
  {% set number, overflow = feature_store.std_arguments(frame) %}
  {% do return({'parts': [
    'nullif(count({}), 0)'.format(frame.value),
    'coalesce(least(greatest(avg({0}), min({0})), max({0})), 0)'.format(number),
    feature_store.to_double('0'),
    'case when count({0}) = 0 then var_pop({1}) * count({1}) else {2} end'.format(overflow, number, feature_store.to_double("'NaN'"))
  ]}) %}
{% endmacro %}

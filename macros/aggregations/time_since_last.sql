{% macro aggregation__time_since_last() %}
  {% do return({'reads': ['match'], 'numeric': true, 'value': feature_store.time_since_last_value, 'state': feature_store.time_since_last_state}) %}
{% endmacro %}

{% macro time_since_last_value(frame) %}
  {% do return(feature_store.to_double(frame.now ~ ' - ' ~ feature_store.newest_time(frame)) ~ ' / 1000000') %}
{% endmacro %}

{% macro time_since_last_state(frame) %}
  {% do return({'parts': ['max({})'.format(feature_store.if_matching(frame, '__f__time'))]}) %}
{% endmacro %}

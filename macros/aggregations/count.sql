{% macro aggregation__count() %}
  {% do return({'reads': ['match'], 'numeric': true, 'value': feature_store.count_value, 'state': feature_store.count_state}) %}
{% endmacro %}

{% macro count_value(frame) %}
  {% do return(feature_store.fold(frame, 'count', frame.match or '*')) %}
{% endmacro %}

{% macro count_state(frame) %}
  {% do return({'parts': ['nullif(count({}), 0)'.format(frame.match or '*')]}) %}
{% endmacro %}

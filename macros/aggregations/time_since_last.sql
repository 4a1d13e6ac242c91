{% macro aggregation__time_since_last() %}
  {% do return({'reads': ['match'], 'numeric': true, 'value': feature_store.time_since_last_value, 'state': feature_store.time_since_last_state}) %}
{% endmacro %}

{% macro time_since_last_value(frame) %}
  {% set grouped = frame.plan.grouped %}
  {% set newest = feature_store.fold(frame, 'max', feature_store.if_matching(frame, '__f__time')) if grouped else feature_store.newest_match(frame) %}
  {% set seconds = feature_store.to_double(frame.now ~ ' - ' ~ newest) ~ ' / 1000000' %}
  {% do return(seconds if grouped else feature_store.if_in_window(frame, newest, seconds)) %}
{% endmacro %}

{% macro time_since_last_state(frame) %}
  {% do return({'parts': ['max({})'.format(feature_store.if_matching(frame, '__f__time'))]}) %}
{% endmacro %}

{# The time of the newest matching event so far, in the window or not. #}
{% macro newest_match(frame) %}
  {% if not frame.match %}
    {% do return('__f__time') %}
  {% endif %}
  {% do feature_store.keep_moment(frame, 'max', frame.match) %}
  {% do return(feature_store.running(frame, 'mark', 'max', feature_store.if_matching(frame, '__f__time'))) %}
{% endmacro %}

{% macro if_in_window(frame, time, sql) %}
  {% do return('case when {} >= __f__time - {} then {} end'.format(time, frame.width, sql) if frame.width else sql) %}
{% endmacro %}

{# All of a key's events so far: the window of a feature that names none. #}
{% macro lifetime_window() %}
  {% do return({'reach': none, 'holds': none, 'on_timeline': {
    'fold': feature_store.lifetime_fold,
    'pick': feature_store.lifetime_pick,
    'newest_time': feature_store.lifetime_newest_time,
    'count_values': feature_store.lifetime_count_values,
    'commonest_value': feature_store.lifetime_commonest_value
  }}) %}
{% endmacro %}

{% macro lifetime_fold(frame, function, argument) %}
  {% do return(feature_store.merge_pieces(feature_store.lifetime_pieces, frame, function, argument)) %}
{% endmacro %}

{# The events on the timeline, and those that were folded before it starts. #}
{% macro lifetime_pieces(frame, function, argument) %}
  {% set pieces = [feature_store.running(frame, 'frame', function, argument)] %}
  {% if frame.plan.folds %}
    {% do pieces.append(feature_store.plan_column(frame, 'folded', function, '{}({})'.format(function, argument))) %}
  {% endif %}
  {% do return(pieces) %}
{% endmacro %}

{% macro lifetime_pick(frame, end) %}
  {% do feature_store.keep_moment(frame, 'max' if end == 'last' else 'min', frame.match) %}
  {% if end == 'last' %}
    {% do return(feature_store.last_so_far(frame)) %}
  {% endif %}
  {% set oldest = feature_store.running(frame, 'mark', 'min', feature_store.if_matching(frame, '__f__time')) %}
  {% do return('case when {} is not null then {} end'.format(oldest, feature_store.shared_value(frame, 'pick', [], frame.match, 'first'))) %}
{% endmacro %}

{% macro lifetime_newest_time(frame) %}
  {% do feature_store.keep_moment(frame, 'max', frame.match) %}
  {% do return(feature_store.newest_so_far(frame)) %}
{% endmacro %}

{# Counts each value's first event. #}
{% macro lifetime_count_values(frame) %}
  {% set previous = feature_store.same_value_time(frame, 'lag') %}
  {% do feature_store.keep_moment(frame, 'min', frame.value, [frame.value]) %}
  {% do return(feature_store.running(frame, 'frame', 'count', 'case when {} is null then {} end'.format(previous, frame.value))) %}
{% endmacro %}

{# The tallies need the folded events too, but not their times. #}
{% macro lifetime_commonest_value(frame) %}
  {% do return(feature_store.commonest_by_tiles(frame, frame.plan.every_event, frame.plan.every_time, none)) %}
{% endmacro %}

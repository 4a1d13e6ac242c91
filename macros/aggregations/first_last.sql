{# Unless a plan has a shorter way, both find the moment of their event, then share its value among the rows that found it. #}

{% macro aggregation__first() %}
  {% do return({'reads': ['value', 'match'], 'numeric': false, 'value': feature_store.first_event_value, 'state': feature_store.first_event_state}) %}
{% endmacro %}

{% macro aggregation__last() %}
  {% do return({'reads': ['value', 'match'], 'numeric': false, 'value': feature_store.last_event_value, 'state': feature_store.last_event_state}) %}
{% endmacro %}

{% macro last_event_value(frame) %}
  {% if frame.plan.grouped %}
    {% do return(feature_store.paired_event(frame, 'desc nulls last')) %}
  {% elif frame.plan.has_moving_frames and not (frame.match or frame.id) %}
    {# Every row is an event, and ties order by value alone. #}
    {% set peers = feature_store.over_key(frame, '__f__time', [], 'range between current row and current row') %}
    {% do return(feature_store.plan_column(frame, 'frame', 'value', feature_store.window_call('max', frame.value, peers))) %}
  {% elif frame.plan.has_moving_frames and frame.match and frame.width %}
    {% do return(feature_store.ranked_event(frame, 'max_by')) %}
  {% endif %}
  {% set newest = feature_store.newest_match(frame) %}
  {% set value = feature_store.pick_event(frame, 'pick', [newest], frame.match, 'desc nulls last') %}
  {% do return(feature_store.if_in_window(frame, newest, value)) %}
{% endmacro %}

{% macro first_event_value(frame) %}
  {% set time, order = feature_store.if_matching(frame, '__f__time'), 'asc nulls first' %}
  {% if frame.plan.grouped %}
    {% do return(feature_store.paired_event(frame, order)) %}
  {% elif frame.width is none %}
    {% do feature_store.keep_moment(frame, 'min', frame.match) %}
    {% do return('case when {} is not null then {} end'.format(
      feature_store.running(frame, 'mark', 'min', time), feature_store.pick_event(frame, 'pick', [], frame.match, order)
    )) %}
  {% elif frame.plan.has_moving_frames %}
    {% do return(feature_store.ranked_event(frame, 'min_by')) %}
  {% endif %}

  {#
    The event is either the first of the row's own block or lies in the block before. A row cannot both offer
    its value and ask for another's in one partition, so even and odd blocks take turns to offer.
  #}
  {% set oldest, block = feature_store.fold(frame, 'min', time), feature_store.time_blocks(frame) %}
  {% set picks = [feature_store.pick_event(frame, 'pick', [block.start], frame.match, order)] %}
  {% for odd in [1, 0] %}
    {% set offers = 'case when {} = {} then {} end'.format(block.odd, odd, time) %}
    {% set moment = 'case when {} = {} then __f__time else {} end'.format(block.odd, odd, oldest) %}
    {% do picks.append(feature_store.pick_event(frame, 'late', [moment], offers, order)) %}
  {% endfor %}
  {% do return('case when {0} is null then null when {0} >= {1} then {3} when {2} = 0 then {4} else {5} end'.format(
    oldest, block.start, block.odd, *picks
  )) %}
{% endmacro %}

{# The value of the first row in `direction` among those of a partition on which `candidate` is not null. #}
{% macro pick_event(frame, stage, within, candidate, direction) %}
  {% set order = (['case when {} is null then 1 else 0 end'.format(candidate)] if candidate else [])
    + feature_store.event_order(frame, direction) %}
  {% set window = feature_store.over_key(frame, order | join(', '), within, 'rows between unbounded preceding and current row') %}
  {% do return(feature_store.plan_column(frame, stage, 'value', 'first_value({})'.format(frame.value) ~ window)) %}
{% endmacro %}

{# Ranking the events shares the sort in which frames are measured. The value is that of a frame's extreme rank. #}
{% macro ranked_event(frame, function) %}
  {% set order = ['__f__time'] + feature_store.event_order(frame, 'nulls first')[1:] %}
  {% set rank = feature_store.plan_column(frame, 'place', 'rank', 'row_number()' ~ feature_store.over_key(frame, order | join(', '))) %}
  {% do return(feature_store.moving(frame, function, frame.value ~ ', ' ~ feature_store.if_matching(frame, rank))) %}
{% endmacro %}

{% macro paired_event(frame, direction) %}
  {% set order = feature_store.event_order(frame, direction) | join(', ') %}
  {% set sql = 'first({} order by {}) filter (where {} is not null)'.format(frame.value, order, feature_store.if_paired(frame, frame.match)) %}
  {% do return(feature_store.plan_column(frame, 'group', 'value', sql)) %}
{% endmacro %}

{% macro event_order(frame, direction) %}
  {% set order = [] %}
  {% for name in ['__f__time', frame.id, frame.value] if name %}
    {% do order.append(name ~ ' ' ~ direction) %}
  {% endfor %}
  {% do return(order) %}
{% endmacro %}

{% macro first_event_state(frame) %}
  {% do return(feature_store.one_event_state(frame, 'asc nulls first')) %}
{% endmacro %}

{% macro last_event_state(frame) %}
  {% do return(feature_store.one_event_state(frame, 'desc nulls last')) %}
{% endmacro %}

{% macro one_event_state(frame, direction) %}
  {% set place = 'row_number()' ~ feature_store.over_key(frame, feature_store.event_order(frame, direction) | join(', ')) %}
  {% do return({
    'rows': feature_store.select_sql(['*', place ~ ' as place'], frame.events, [frame.match and 'where {} is not null'.format(frame.match)]),
    'one_row': 'place = 1',
    'parts': ['__f__time', frame.id or 'cast(null as {})'.format(dbt.type_bigint()), frame.value]
  }) %}
{% endmacro %}

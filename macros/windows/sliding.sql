{# The events of a fixed length of time up to the moment, as in `window: 7d`. #}
{% macro window__sliding(place, text) %}
  {% do return({'reach': feature_store.duration_micros(place, 'window', text), 'holds': feature_store.sliding_holds, 'on_timeline': {
    'fold': feature_store.sliding_fold,
    'pick': feature_store.sliding_pick,
    'newest_time': feature_store.sliding_newest_time,
    'count_values': feature_store.sliding_count_values,
    'commonest_value': feature_store.sliding_commonest_value
  }}) %}
{% endmacro %}

{# A strict frame ends a microsecond early, and starts where it would have. #}
{% macro sliding_width(frame) %}
  {% do return(frame.window.reach - (1 if frame.strict else 0)) %}
{% endmacro %}

{% macro sliding_holds(frame, time, moment) %}
  {% do return('{} - {} <= {}'.format(moment, time, feature_store.sliding_width(frame))) %}
{% endmacro %}

{% macro sliding_fold(frame, function, argument) %}
  {% if frame.plan.has_moving_frames %}
    {% do return(feature_store.moving(frame, function, argument)) %}
  {% endif %}
  {% do return(feature_store.merge_pieces(feature_store.block_pieces, frame, function, argument)) %}
{% endmacro %}

{% macro sliding_pick(frame, end) %}
  {% if frame.plan.has_moving_frames and (end == 'first' or frame.match) %}
    {% do return(feature_store.moving_pick(frame, end)) %}
  {% elif end == 'first' %}
    {% do return(feature_store.first_by_blocks(frame)) %}
  {% endif %}
  {% do return(feature_store.if_newest_in_window(frame, feature_store.last_so_far(frame))) %}
{% endmacro %}

{% macro sliding_newest_time(frame) %}
  {% do return(feature_store.if_newest_in_window(frame, feature_store.newest_so_far(frame))) %}
{% endmacro %}

{# Without a `match`, every row is its own newest event. #}
{% macro if_newest_in_window(frame, sql) %}
  {% do return(feature_store.if_in_window(frame, feature_store.newest_so_far(frame), '__f__time', sql) if frame.match else sql) %}
{% endmacro %}

{#
  A value's events form runs, broken by gaps longer than the window. The value is in the window while one of its
  runs is open, or if a run's last event is in the window; never both. So it takes only sums of marks.
#}
{% macro sliding_count_values(frame) %}
  {% set previous, following = feature_store.same_value_time(frame, 'lag'), feature_store.same_value_time(frame, 'lead') %}
  {% set mark = feature_store.to_double('case when {} is null or {} then 0 else 1 end') %}
  {% set opens = feature_store.plan_column(frame, 'pick', 'opens', mark.format(frame.value, feature_store.sliding_holds(frame, previous, '__f__time'))) %}
  {% set closes = feature_store.plan_column(frame, 'pick', 'closes', mark.format(frame.value, feature_store.sliding_holds(frame, '__f__time', following))) %}
  {% set open_runs = feature_store.running(frame, 'frame', 'sum', opens ~ ' - ' ~ closes) %}
  {% do return('cast({} + {} as {})'.format(open_runs, feature_store.sliding_fold(frame, 'sum', closes), dbt.type_bigint())) %}
{% endmacro %}

{% macro sliding_commonest_value(frame) %}
  {% set expiry = '__f__time + ' ~ (feature_store.sliding_width(frame) + 1) %}
  {% do return(feature_store.commonest_by_tiles(frame, frame.plan.timeline, '__f__time', expiry)) %}
{% endmacro %}


{# With moving frames. #}

{#
  `function(argument)` over the window, which is next to empty on rows that are not wanted. Finding where a
  RANGE frame starts costs more than aggregating it, so that is done once for each width, by counting its rows.
#}
{% macro moving(frame, function, argument) %}
  {% set wanted, width = frame.plan.wanted, feature_store.sliding_width(frame) %}
  {% set start = 'case when {} then {} else 0 end'.format(wanted, width) if wanted else width %}
  {% set by_time = feature_store.over_key(frame, '__f__time', [], 'range between {} preceding and current row'.format(start)) %}
  {% set size = feature_store.plan_column(frame, 'place', 'size', 'count(*)' ~ by_time) %}
  {% if argument == '*' %}
    {% do return(size) %}
  {% endif %}
  {% set place = feature_store.plan_column(frame, 'place', 'row', 'row_number()' ~ feature_store.over_key(frame, '__f__time')) %}
  {% set ties = '({} - {})'.format(feature_store.running(frame, 'place', 'count', '*'), place) %}
  {% set by_rows = feature_store.over_key(frame, '__f__time, ' ~ place, [], 'rows between {0} - {1} - 1 preceding and {1} following'.format(size, ties)) %}
  {% do return(feature_store.plan_column(frame, 'frame', function, feature_store.window_call(function, argument, by_rows))) %}
{% endmacro %}

{# Ranking the events shares the sort in which frames are measured. The value is that of a frame's extreme rank. #}
{% macro moving_pick(frame, end) %}
  {% set ties = feature_store.format_each('{} nulls first', [frame.id, frame.value] | select) %}
  {% set rank = feature_store.plan_column(frame, 'place', 'rank', 'row_number()' ~ feature_store.over_key(frame, (['__f__time'] + ties) | join(', '))) %}
  {% do return(feature_store.moving(frame, 'min_by' if end == 'first' else 'max_by', frame.value ~ ', ' ~ feature_store.if_matching(frame, rank))) %}
{% endmacro %}


{# Without them. #}

{#
  Time cut into blocks as long as the window: a row's `offset` in its block, the block's `start`, and whether
  the block is `odd`. The shift keeps the remainders of times before 1970 positive.
#}
{% macro time_blocks(frame) %}
  {% set shifted, width = '__f__time + ' ~ 2 ** 57, feature_store.sliding_width(frame) %}
  {% set offset = feature_store.plan_column(frame, 'mark', 'offset', 'mod({}, {})'.format(shifted, width)) %}
  {% set odd = 'case when mod({}, {}) < {} then 0 else 1 end'.format(shifted, 2 * width, width) %}
  {% do return({'offset': offset, 'start': '__f__time - ' ~ offset, 'odd': feature_store.plan_column(frame, 'mark', 'odd', odd)}) %}
{% endmacro %}

{#
  A window is the head of its row's block and the tail of the block before. For the tail, each block is
  paired with the one before it and both are read backwards by offset. Even and odd blocks take a pass each.
#}
{% macro block_pieces(frame, function, argument) %}
  {% set block, tails = feature_store.time_blocks(frame), [] %}
  {% for odd in [1, 0] %}
    {% set earlier = '{} = {}'.format(block.odd, odd) %}
    {% set pair = '{} + case when {} then {} else 0 end'.format(block.start, earlier, feature_store.sliding_width(frame)) %}
    {% do tails.append('{}(case when {} then {} end)'.format(function, earlier, '1' if argument == '*' else argument)
      ~ feature_store.over_key(frame, block.offset ~ ' desc', [pair])) %}
  {% endfor %}
  {% set head = '{}({})'.format(function, argument) ~ feature_store.over_key(frame, '__f__time', [block.start]) %}
  {% do return([
    feature_store.plan_column(frame, 'frame', function, head),
    feature_store.plan_column(frame, 'frame', function, 'case when {} = 0 then {} else {} end'.format(block.odd, tails[0], tails[1]))
  ]) %}
{% endmacro %}

{#
  The event is either the first of the row's own block or lies in the block before. A row cannot both offer
  its value and ask for another's in one partition, so even and odd blocks take turns to offer.
#}
{% macro first_by_blocks(frame) %}
  {% set time = feature_store.if_matching(frame, '__f__time') %}
  {% set oldest, block = feature_store.sliding_fold(frame, 'min', time), feature_store.time_blocks(frame) %}
  {% set own, earlier = feature_store.shared_value(frame, 'pick', [block.start], frame.match, 'first'), [] %}
  {% for odd in [1, 0] %}
    {% set offers = 'case when {} = {} then {} end'.format(block.odd, odd, time) %}
    {% set moment = 'case when {} = {} then __f__time else {} end'.format(block.odd, odd, oldest) %}
    {% do earlier.append(feature_store.shared_value(frame, 'late', [moment], offers, 'first')) %}
  {% endfor -%}
        case
            when {{ oldest }} is null then null
            when {{ oldest }} >= {{ block.start }} then {{ own }}
            when {{ block.odd }} = 0 then {{ earlier[0] }}
            else {{ earlier[1] }}
        end
{%- endmacro %}

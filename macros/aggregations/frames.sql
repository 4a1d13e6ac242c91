{#
  A frame is one feature's view of the timeline: its key's events in the `width` microseconds up to each row,
  or all of them up to that row if `width` is none. It has `key_columns`, `id` (none without event ids),
  `value`, `match` (null on rows that are not matching events; none if all rows are) and `now`, the moment
  asked for. Aggregations ask it for columns through the macros below, which record them in the frame's
  `plan`; query/timeline.sql then renders the plan. Features that ask for the same column share it. A `grouped`
  plan has no timeline: see pairs.sql.
#}

{# The name of a new column of the plan. It can use the columns of earlier stages. #}
{% macro plan_column(frame, stage, role, sql) %}
  {% set columns = frame.plan.stages.setdefault(stage, {}) %}
  {% if sql not in columns %}
    {% do columns.update({sql: '{}_{}_{}'.format(stage, role, columns | length + 1)}) %}
  {% endif %}
  {% do return(columns[sql]) %}
{% endmacro %}

{% macro over_key(frame, order, within=[], extent='') %}
  {% set partition = (frame.key_columns + within) | join(', ') %}
  {% do return(' over (partition by {} order by {})'.format(partition, (order ~ ' ' ~ extent) | trim)) %}
{% endmacro %}

{% macro if_matching(frame, sql) %}
  {% do return('case when {} is not null then {} end'.format(frame.match, sql) if frame.match else sql) %}
{% endmacro %}

{# `function(argument)` over the rows of the timeline so far. Rows of one moment all see each other. #}
{% macro running(frame, stage, function, argument) %}
  {% set sql = feature_store.window_call(function, argument, feature_store.over_key(frame, '__f__time')) %}
  {% do return(feature_store.plan_column(frame, stage, function, sql)) %}
{% endmacro %}

{#
  `function(argument)` over a moving frame, which is next to empty on rows that are not wanted. Finding where a
  RANGE frame starts costs more than aggregating it, so that is done once for each width, by counting its rows.
#}
{% macro moving(frame, function, argument) %}
  {% set wanted = frame.plan.wanted %}
  {% set width = 'case when {} then {} else 0 end'.format(wanted, frame.width) if wanted else frame.width %}
  {% set window = feature_store.over_key(frame, '__f__time', [], 'range between {} preceding and current row'.format(width)) %}
  {% set size = feature_store.plan_column(frame, 'place', 'size', 'count(*)' ~ window) %}
  {% if argument == '*' %}
    {% do return(size) %}
  {% endif %}
  {% set place = feature_store.plan_column(frame, 'place', 'row', 'row_number()' ~ feature_store.over_key(frame, '__f__time')) %}
  {% set ties = '({} - {})'.format(feature_store.running(frame, 'place', 'count', '*'), place) %}
  {% set extent = 'rows between {0} - {1} - 1 preceding and {1} following'.format(size, ties) %}
  {% set window = feature_store.over_key(frame, '__f__time, ' ~ place, [], extent) %}
  {% do return(feature_store.plan_column(frame, 'frame', function, feature_store.window_call(function, argument, window))) %}
{% endmacro %}

{# Has the timeline keep the `function` (min or max) moment of each group `by` among the folded events. #}
{% macro keep_moment(frame, function, present, by=[]) %}
  {% set moment = {'function': function, 'present': present, 'by': by} %}
  {% if frame.width is none and moment not in frame.plan.kept %}
    {% do frame.plan.kept.append(moment) %}
  {% endif %}
{% endmacro %}

{#
  Time cut into blocks as long as the window: a row's `offset` in its block, the block's `start`, and whether
  the block is `odd`. The shift keeps the remainders of times before 1970 positive.
#}
{% macro time_blocks(frame) %}
  {% set shifted = '__f__time + ' ~ 2 ** 57 %}
  {% set offset = feature_store.plan_column(frame, 'mark', 'offset', 'mod({}, {})'.format(shifted, frame.width)) %}
  {% set odd = 'case when mod({}, {}) < {} then 0 else 1 end'.format(shifted, 2 * frame.width, frame.width) %}
  {% do return({
    'offset': offset,
    'start': '__f__time - ' ~ offset,
    'odd': feature_store.plan_column(frame, 'mark', 'odd', odd)
  }) %}
{% endmacro %}

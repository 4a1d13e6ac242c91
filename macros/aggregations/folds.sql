{#
  SQL for `function(argument)` over a frame, where `function` is count, sum, min, max, avg or var_samp.

  A frame may come in two pieces, which are merged and never subtracted: a value that has left the window
  leaves no trace.
#}
{% macro fold(frame, function, argument) %}
  {% if frame.plan.grouped %}
    {% do return(feature_store.plan_column(frame, 'group', function, '{}({})'.format(function, feature_store.if_paired(frame, argument)))) %}
  {% endif %}
  {% set pieces = feature_store.fold_pieces(frame, function, argument) %}
  {% if pieces | length == 1 %}
    {% do return(pieces[0]) %}
  {% endif %}
  {% set merges = {
    'count': '({0} + coalesce({1}, 0))',
    'sum': 'coalesce({0} + {1}, {0}, {1})',
    'min': 'coalesce(least({0}, {1}), {0}, {1})',
    'max': 'coalesce(greatest({0}, {1}), {0}, {1})'
  } %}
  {% if function in merges %}
    {% do return(merges[function].format(*pieces)) %}
  {% endif %}

  {% set counts = feature_store.fold_pieces(frame, 'count', argument) %}
  {% set means = feature_store.fold_pieces(frame, 'avg', argument) %}
  {% if function == 'avg' %}
    {% do return('coalesce(({0} * {2} + {1} * {3}) / nullif({0} + {1}, 0), {2}, {3})'.format(*(counts + means))) %}
  {% endif %}
  {# Chan's formula. Two means of one repeated value can differ by rounding, and its variance is exactly 0. #}
  {% set squares = 'coalesce({4} * ({0} - 1), 0) + coalesce({5} * ({1} - 1), 0) + coalesce(({2} - {3}) * ({2} - {3}) / nullif({0} + {1}, 0) * {0} * {1}, 0)' %}
  {% do return('case when {0} < 2 then null when {1} = {2} then 0 else ({3}) / ({0} - 1) end'.format(
    feature_store.fold(frame, 'count', argument),
    feature_store.fold(frame, 'min', argument),
    feature_store.fold(frame, 'max', argument),
    squares.format(*(counts + means + pieces))
  )) %}
{% endmacro %}

{% macro fold_pieces(frame, function, argument) %}
  {% set plan, call = frame.plan, '{}({})'.format(function, argument) %}
  {% if frame.width is none %}
    {% set pieces = [feature_store.running(frame, 'frame', function, argument)] %}
    {% do return(pieces + ([feature_store.plan_column(frame, 'folded', function, call)] if plan.folds else [])) %}
  {% endif %}
  {% if plan.has_moving_frames %}
    {% do return([feature_store.moving(frame, function, argument)]) %}
  {% endif %}

  {#
    A window is the head of its row's block and the tail of the block before. For the tail, each block is
    paired with the one before it and both are read backwards by offset. Even and odd blocks take a pass each.
  #}
  {% set block = feature_store.time_blocks(frame) %}
  {% set tails = [] %}
  {% for odd in [1, 0] %}
    {% set earlier = '{} = {}'.format(block.odd, odd) %}
    {% set pair = '{} + case when {} then {} else 0 end'.format(block.start, earlier, frame.width) %}
    {% do tails.append('{}(case when {} then {} end)'.format(function, earlier, '1' if argument == '*' else argument)
      ~ feature_store.over_key(frame, block.offset ~ ' desc', [pair])) %}
  {% endfor %}
  {% set head = call ~ feature_store.over_key(frame, '__f__time', [block.start]) %}
  {% do return([
    feature_store.plan_column(frame, 'frame', function, head),
    feature_store.plan_column(frame, 'frame', function, 'case when {} = 0 then {} else {} end'.format(block.odd, *tails))
  ]) %}
{% endmacro %}

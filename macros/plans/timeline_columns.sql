{# The columns of a timeline from which windows make their operations. #}

{# `function(argument)` over the rows so far. Rows of one moment all see each other. #}
{% macro running(frame, stage, function, argument) %}
  {% set sql = feature_store.window_call(function, argument, feature_store.over_key(frame, '__f__time')) %}
  {% do return(feature_store.plan_column(frame, stage, function, sql)) %}
{% endmacro %}

{# Has the timeline keep, of the events that it would fold, the `function` (min or max) moment of each group `by`. #}
{% macro keep_moment(frame, function, present, by=[]) %}
  {% set moment = {'function': function, 'present': present, 'by': by} %}
  {% if moment not in frame.plan.kept %}
    {% do frame.plan.kept.append(moment) %}
  {% endif %}
{% endmacro %}

{# The time of the previous ('lag') or next ('lead') event with the row's value. #}
{% macro same_value_time(frame, function) %}
  {% do return(feature_store.plan_column(frame, 'mark', function, function ~ '(__f__time)' ~ feature_store.over_key(frame, '__f__time', [frame.value]))) %}
{% endmacro %}

{# The time of the newest matching event so far. #}
{% macro newest_so_far(frame) %}
  {% do return(feature_store.running(frame, 'mark', 'max', feature_store.if_matching(frame, '__f__time')) if frame.match else '__f__time') %}
{% endmacro %}

{# The value of that event, which is shared among the rows that found its moment. #}
{% macro last_so_far(frame) %}
  {% if frame.plan.has_moving_frames and not (frame.match or frame.id) %}
    {# Every row is an event, and ties order by value alone. #}
    {% set peers = feature_store.over_key(frame, '__f__time', [], 'range between current row and current row') %}
    {% do return(feature_store.plan_column(frame, 'frame', 'value', feature_store.window_call('max', frame.value, peers))) %}
  {% endif %}
  {% do return(feature_store.shared_value(frame, 'pick', [feature_store.newest_so_far(frame)], frame.match, 'last')) %}
{% endmacro %}

{# For all rows alike in `within`, the value of the 'first' or 'last' of them on which `candidate` is not null. #}
{% macro shared_value(frame, stage, within, candidate, end) %}
  {% set order = ('case when {} is null then 1 else 0 end, '.format(candidate) if candidate else '') ~ feature_store.event_order(frame, end) %}
  {% set window = feature_store.over_key(frame, order, within, 'rows between unbounded preceding and current row') %}
  {% do return(feature_store.plan_column(frame, stage, 'value', 'first_value({})'.format(frame.value) ~ window)) %}
{% endmacro %}

{#
  A fold over a window that the macro `pieces` gives in one or two pieces. They are merged and never subtracted, so a
  value that has left the window leaves no trace.
#}
{% macro merge_pieces(pieces, frame, function, argument) %}
  {% set parts = pieces(frame, function, argument) %}
  {% if parts | length == 1 %}
    {% do return(parts[0]) %}
  {% elif function == 'var_samp' %}
    {% do return(feature_store.merged_variance(pieces, frame, argument) | trim) %}
  {% endif %}
  {% do return({
    'count': '({0} + coalesce({1}, 0))',
    'sum': 'coalesce({0} + {1}, {0}, {1})',
    'min': 'coalesce(least({0}, {1}), {0}, {1})',
    'max': 'coalesce(greatest({0}, {1}), {0}, {1})'
  }[function].format(parts[0], parts[1])) %}
{% endmacro %}

{# Chan's formula. Two means of one repeated value can differ by rounding, and its variance is exactly 0. #}
{% macro merged_variance(pieces, frame, argument) %}
  {% set variance, count, mean = pieces(frame, 'var_samp', argument), pieces(frame, 'count', argument), pieces(frame, 'avg', argument) %}
  {% set total, gap = feature_store.fold(frame, 'count', argument), '({} - {})'.format(mean[0], mean[1]) %}
        case
            when {{ total }} < 2 then null
            when {{ feature_store.fold(frame, 'min', argument) }} = {{ feature_store.fold(frame, 'max', argument) }} then 0
            else (
                coalesce({{ variance[0] }} * ({{ count[0] }} - 1), 0) + coalesce({{ variance[1] }} * ({{ count[1] }} - 1), 0)
                + coalesce({{ gap }} * {{ gap }} / nullif({{ count[0] }} + {{ count[1] }}, 0) * {{ count[0] }} * {{ count[1] }}, 0)
            ) / ({{ total }} - 1)
        end
{% endmacro %}

{# What both plans do alike. Operations record the columns that they need in a plan, which is then written out. #}

{% macro new_frame(table, feature, events) %}
  {% do return({
    'events': events, 'key_columns': table.key_columns, 'id': table.event_id_column and '__f__id',
    'value': feature.value, 'value_type': feature_store.null_like(feature.value, events),
    'match': feature.match, 'window': feature.window, 'parameters': feature.parameters
  }) %}
{% endmacro %}

{#
  Select-list items for the aggregations among `features`. The plan's `moment` is its column for the time of
  evaluation, and its `event`, if any, is null on the rows that are not events. A plan without `operations` of its
  own takes each window's.
#}
{% macro aggregated_slots(plan, table, features, events, strict) %}
  {% set slots = [] %}
  {% for feature in features if 'aggregation' in feature %}
    {% set frame = dict(
      feature_store.new_frame(table, feature, events),
      plan=plan, operations=plan.operations or feature.window.on_timeline, match=feature.match or plan.event,
      strict=strict, now=plan.moment ~ (' + 1' if strict else '')
    ) %}
    {% do slots.append(feature.kind.value(frame) ~ ' as ' ~ feature.slot) %}
  {% endfor %}
  {% do return(slots) %}
{% endmacro %}

{# The name of a column of the plan, which can use those of earlier stages. Features that ask for the same SQL share it. #}
{% macro plan_column(frame, stage, role, sql) %}
  {% set columns = frame.plan.stages.setdefault(stage, {}) %}
  {% if sql not in columns %}
    {% do columns.update({sql: '{}_{}_{}'.format(stage, role, columns | length + 1)}) %}
  {% endif %}
  {% do return(columns[sql]) %}
{% endmacro %}

{% macro stage_columns(stage) %}
  {% do return(feature_store.format_each('{} as {}', stage, stage.values() | list)) %}
{% endmacro %}

{% macro over_key(frame, order, within=[], extent='') %}
  {% set partition = (frame.key_columns + within) | join(', ') %}
  {% do return(' over (partition by {} order by {})'.format(partition, (order ~ ' ' ~ extent) | trim)) %}
{% endmacro %}

{# The order that puts the 'first' or the 'last' event on top. #}
{% macro event_order(frame, end) %}
  {% set direction = 'asc nulls first' if end == 'first' else 'desc nulls last' %}
  {% do return(feature_store.format_each('{} ' ~ direction, ['__f__time', frame.id, frame.value] | select) | join(', ')) %}
{% endmacro %}

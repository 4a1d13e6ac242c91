{#
  CTEs that end in `name`: the `slot` of each of `features`, evaluated over the CTE `events`, beside the key and
  `__f__time`. There is one row for each:

    - event, by default; the row keeps the event's id and inputs
    - event from its key's `__f__first` on, if `ranges` names a CTE of keys and that time
    - row of `probes`, if that names a CTE of distinct keys and times

  With `strict`, each probe is one microsecond before the moment asked for, and windows are that much shorter.
#}
{% macro window_values(name, table, features, events, ranges=none, probes=none, strict=false) %}
  {% set select, keys, folds = feature_store.select_sql, table.key_columns, (ranges or probes) is not none %}
  {% set plan = {
    'name': name,
    'timeline': name ~ '_timeline' if folds else events,
    'wanted': '__f__wanted' if folds else none,
    'folds': folds,
    'has_moving_frames': feature_store.has_moving_frames(),
    'every_event': name ~ '_scope' if folds else events,
    'every_time': 'greatest(__f__time, __f__from)' if folds else '__f__time',
    'stages': {'mark': {}, 'pick': {}, 'place': {}, 'frame': {}, 'late': {}, 'folded': {}},
    'kept': [],
    'lookups': {}
  } %}
  {% set values = [] %}
  {% for feature in features if 'aggregation' in feature %}
    {% do values.append(feature.kind.value({
      'plan': plan, 'key_columns': keys, 'id': table.event_id_column and '__f__id',
      'value': feature.value, 'match': feature.match or ('__f__event' if folds else none),
      'width': feature.window and feature.window - strict, 'now': '__f__time + 1' if strict else '__f__time'
    }) ~ ' as ' ~ feature.slot) %}
  {% endfor %}

  {% set columns = feature_store.row_columns(table, feature_store.feature_inputs(features)) %}
  {% set ctes = feature_store.timeline(plan, keys, columns, events, ranges, probes, feature_store.widest_window(features)) if folds else [] %}
  {% set sources = [plan.timeline] %}
  {% for stage, added in plan.stages.items() if added and stage != 'folded' %}
    {% do ctes.append(feature_store.cte(name ~ '_' ~ stage, select(['*'] + feature_store.format_each('{} as {}', added, added.values() | list), sources[-1]))) %}
    {% do sources.append(name ~ '_' ~ stage) %}
  {% endfor %}

  {% set joins = ['left join {}_folded using ({})'.format(name, keys | join(', '))] if plan.stages.folded else [] %}
  {% for lookup, steps in plan.lookups.items() %}
    {% do ctes.extend(steps) %}
    {% do joins.append('left join {} using ({}, __f__time)'.format(lookup, keys | join(', '))) %}
  {% endfor %}
  {% set carried = keys + ['__f__time'] if probes else columns %}
  {% set aggregated = select(carried + values, sources[-1], joins + [plan.wanted and 'where ' ~ plan.wanted]) %}
  {% do return(ctes + feature_store.expression_values(name, features, carried, aggregated)) %}
{% endmacro %}

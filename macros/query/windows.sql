{#
  CTEs that end in `name`: the `slot` of each of `features`, evaluated over the CTE `events`, beside the key and
  `__f__time`. There is one row for each:

    - event, by default; the row keeps the event's id and inputs
    - event from its key's `__f__first` on, if `ranges` names a CTE of keys and that time
    - row of `probes`, if that names a CTE of distinct keys and times; `lone` promises one a key

  With `strict`, each probe is one microsecond before the moment asked for, and windows are that much shorter.
#}
{% macro window_values(name, table, features, events, ranges=none, probes=none, strict=false, lone=false) %}
  {% set select, keys = feature_store.select_sql, table.key_columns %}
  {% set carried = keys + ['__f__time'] if probes else feature_store.row_columns(table, feature_store.feature_inputs(features)) %}
  {% set ctes, parts = [], [] %}
  {% if not probes or not feature_store.has_ordered_aggregates() %}
    {% set parts = [feature_store.timeline_values(name, table, features, carried, events, ranges, probes, strict)] %}
  {% elif lone %}
    {% set parts = [feature_store.grouped_values(name, table, features, events, probes, strict)] %}
  {% else %}
    {# A join repeats an event for each probe of its key. Up to this many, that costs less than sorting it. #}
    {% set key_list, few = keys | join(', '), 16 %}
    {% set ctes = [
      feature_store.cte(name ~ '_counted', select(['*', 'count(*) over (partition by {}) as probes'.format(key_list)], probes)),
      feature_store.cte(name ~ '_few', select(carried, name ~ '_counted', ['where probes <= ' ~ few])),
      feature_store.cte(name ~ '_many', select(carried, name ~ '_counted', ['where probes > ' ~ few]))
    ] %}
    {% set parts = [
      feature_store.grouped_values(name ~ '_few', table, features, events, name ~ '_few', strict),
      feature_store.timeline_values(name ~ '_many', table, features, carried, events, none, name ~ '_many', strict)
    ] %}
  {% endif %}
  {% do return(ctes + parts | sum('ctes', []) + feature_store.expression_values(name, features, carried, parts | map(attribute='select') | list)) %}
{% endmacro %}

{# Select-list items for the aggregations among `features`, which add what they need to `plan`. #}
{% macro aggregated_slots(plan, table, features, strict, moment, match=none) %}
  {% set values = [] %}
  {% for feature in features if 'aggregation' in feature %}
    {% do values.append(feature.kind.value({
      'plan': plan, 'key_columns': table.key_columns, 'id': table.event_id_column and '__f__id',
      'value': feature.value, 'match': feature.match or match,
      'width': feature.window and feature.window - strict, 'now': moment ~ (' + 1' if strict else '')
    }) ~ ' as ' ~ feature.slot) %}
  {% endfor %}
  {% do return(values) %}
{% endmacro %}

{# The plan for few probes a key, as `ctes` and a `select`: each probe is joined to its events, and they are grouped. #}
{% macro grouped_values(name, table, features, events, probes, strict) %}
  {% set select, keys = feature_store.select_sql, table.key_columns %}
  {% set plan = {'grouped': true, 'stages': {'groups': {}}, 'tallied': []} %}
  {% set values = feature_store.aggregated_slots(plan, table, features, strict, '__f__probe', '__f__time') %}
  {% set columns = feature_store.row_columns(table, feature_store.feature_inputs(features))[keys | length:] %}
  {% set has_lifetime = features | selectattr('aggregation', 'defined') | rejectattr('window') | list %}
  {% set pairs = select(
    feature_store.format_each('probes.{}', keys + ['__f__time as __f__probe']) + feature_store.format_each('events.{}', columns), probes ~ ' as probes', [
      'left join {} as events'.format(events),
      '    on {} and events.__f__time <= probes.__f__time'.format(feature_store.equal_columns('probes', 'events', keys)),
      not has_lifetime and '    and events.__f__time >= probes.__f__time - ' ~ feature_store.widest_window(features)
    ]
  ) %}
  {% set groups = keys + ['__f__probe'] %}
  {% set ctes, joins = [
    feature_store.cte(name ~ '_pairs', pairs, inlined=true),
    feature_store.cte(name ~ '_groups', feature_store.grouped_select(groups, plan.stages.groups, name ~ '_pairs'))
  ], [] %}
  {% for value in plan.tallied %}
    {% set tallies, results = '{}_tallies_{}'.format(name, loop.index), '{}_results_{}'.format(name, loop.index) %}
    {% do ctes.extend([
      feature_store.cte(tallies, feature_store.grouped_select(groups + [value], plan.stages[value ~ '_tallies'], name ~ '_pairs', 'where {} is not null'.format(value))),
      feature_store.cte(results, feature_store.grouped_select(groups, plan.stages[value ~ '_results'], tallies))
    ]) %}
    {% do joins.append('left join {} using ({})'.format(results, groups | join(', '))) %}
  {% endfor %}
  {% do return({'ctes': ctes, 'select': select(keys + ['__f__probe as __f__time'] + values, name ~ '_groups', joins)}) %}
{% endmacro %}

{% macro grouped_select(groups, stage, source, condition=none) %}
  {% set columns = groups + feature_store.format_each('{} as {}', stage, stage.values() | list) %}
  {% do return(feature_store.select_sql(columns, source, [condition, 'group by ' ~ groups | join(', ')])) %}
{% endmacro %}

{# The plan for any number of rows a key, likewise: window functions over a timeline. #}
{% macro timeline_values(name, table, features, carried, events, ranges, probes, strict) %}
  {% set select, keys, folds = feature_store.select_sql, table.key_columns, (ranges or probes) is not none %}
  {% set plan = {
    'name': name,
    'grouped': false,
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
  {% set values = feature_store.aggregated_slots(plan, table, features, strict, '__f__time', '__f__event' if folds else none) %}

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
  {% do return({'ctes': ctes, 'select': select(carried + values, sources[-1], joins + [plan.wanted and 'where ' ~ plan.wanted])}) %}
{% endmacro %}

{# The plan for any number of rows a key, as `ctes` and a `select`: window functions over a timeline. #}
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
    {% do ctes.append(feature_store.cte(name ~ '_' ~ stage, select(['*'] + feature_store.stage_columns(added), sources[-1]))) %}
    {% do sources.append(name ~ '_' ~ stage) %}
  {% endfor %}

  {% set joins = ['left join {}_folded using ({})'.format(name, keys | join(', '))] if plan.stages.folded else [] %}
  {% for lookup, steps in plan.lookups.items() %}
    {% do ctes.extend(steps) %}
    {% do joins.append('left join {} using ({}, __f__time)'.format(lookup, keys | join(', '))) %}
  {% endfor %}
  {% do return({'ctes': ctes, 'select': select(carried + values, sources[-1], joins + [plan.wanted and 'where ' ~ plan.wanted])}) %}
{% endmacro %}

{#
  CTEs that end in a plan's timeline when only some moments are wanted. Events after a key's last wanted moment
  are dropped. Events too old for any window are folded into one row a key by a GROUP BY, which costs far less
  than sorting them; those that an aggregation asked to keep (a key's first event, say) stay.
#}
{% macro timeline(plan, keys, columns, events, ranges, probes, reach) %}
  {% set select, name, key_list = feature_store.select_sql, plan.name, keys | join(', ') %}
  {% set ctes = [] %}
  {% if probes %}
    {% set ranges = name ~ '_ranges' %}
    {% do ctes.append(feature_store.cte(ranges, select(
      keys + ['min(__f__time) as __f__first', 'max(__f__time) as __f__last'], probes, ['group by ' ~ key_list]
    ))) %}
  {% endif %}
  {# An incremental run seldom changes most keys, so their events cost less to store than to find again. #}
  {% do ctes.append(feature_store.cte(name ~ '_scope', select(
    columns + ['1 as __f__event', '__f__first', '__f__first - {} as __f__from'.format(reach)], events,
    ['join {} using ({})'.format(ranges, key_list), probes and 'where __f__time <= __f__last']
  ), inlined=probes is not none)) %}

  {% set moments = [] %}
  {% for moment in plan.kept %}
    {% do moments.append(select(keys + [moment.function ~ '(__f__time) as __f__time'], name ~ '_scope', [
      'where __f__time < __f__from and {} is not null'.format(moment.present), 'group by ' ~ (keys + moment.by) | join(', ')
    ])) %}
  {% endfor %}
  {% if moments %}
    {% do ctes.append(feature_store.cte(name ~ '_moments', moments)) %}
    {% do ctes.append(feature_store.cte(name ~ '_kept', select(keys + ['__f__time', '1 as kept'], name ~ '_moments', ['group by {}, __f__time'.format(key_list)]))) %}
  {% endif %}
  {% set join_kept = moments and 'left join {}_kept using ({}, __f__time)'.format(name, key_list) %}
  {% set stays = '__f__time >= __f__from' ~ (' or kept is not null' if moments else '') %}

  {% set folded = plan.stages.folded %}
  {% if folded %}
    {% do ctes.append(feature_store.cte(name ~ '_folded', select(
      keys + feature_store.stage_columns(folded), name ~ '_scope',
      [join_kept, 'where not ({})'.format(stays), 'group by ' ~ key_list]
    ))) %}
  {% endif %}

  {% set wanted = 'false' if probes else '__f__time >= __f__first' %}
  {% set rows = [select(columns + ['__f__event', wanted ~ ' as __f__wanted'], name ~ '_scope', [join_kept, 'where ' ~ stays])] %}
  {% if probes %}
    {% do rows.append(select(keys + ['__f__time'] + ['null'] * (columns | length - keys | length) + ['true'], probes)) %}
  {% endif %}
  {% do return(ctes + [feature_store.cte(plan.timeline, rows)]) %}
{% endmacro %}

{# The plan for keys with few probes, as `ctes` and a `select`: each probe is paired with its events, and grouped. #}
{% macro grouped_values(name, table, features, events, probes, strict) %}
  {% set select, keys, pairs = feature_store.select_sql, table.key_columns, name ~ '_pairs' %}
  {% set plan = {'grouped': true, 'stages': {'group': {}}, 'tallied': {}} %}
  {% set values = feature_store.aggregated_slots(plan, table, features, strict, '__f__probe', '__f__time') %}

  {% set columns = feature_store.row_columns(table, feature_store.feature_inputs(features))[keys | length:] %}
  {% set lifetime = features | selectattr('aggregation', 'defined') | rejectattr('window') | list %}
  {% set groups, joins = keys + ['__f__probe'], [] %}
  {# Making the pairs anew for each reader spares memory, but many copies of the join are slow to plan. #}
  {% set ctes = [
    feature_store.cte(pairs, select(
      feature_store.format_each('probes.{}', keys + ['__f__time as __f__probe']) + feature_store.format_each('events.{}', columns),
      probes ~ ' as probes', [
        'left join {} as events'.format(events),
        '    on {} and events.__f__time <= probes.__f__time'.format(feature_store.equal_columns('probes', 'events', keys)),
        not lifetime and '    and events.__f__time >= probes.__f__time - ' ~ feature_store.widest_window(features)
      ]
    ), inlined=plan.tallied | length <= 4),
    feature_store.cte(name ~ '_groups', feature_store.grouped_select(groups, plan.stages.group, pairs))
  ] %}
  {% for value, stage in plan.tallied.items() %}
    {% set tallies, results = '{}_{}'.format(name, stage.tallies), '{}_{}'.format(name, stage.results) %}
    {% do ctes.extend([
      feature_store.cte(tallies, feature_store.grouped_select(groups + [value], plan.stages[stage.tallies], pairs, 'where {} is not null'.format(value))),
      feature_store.cte(results, feature_store.grouped_select(groups, plan.stages[stage.results], tallies))
    ]) %}
    {% do joins.append('left join {} using ({})'.format(results, groups | join(', '))) %}
  {% endfor %}
  {% do return({'ctes': ctes, 'select': select(keys + ['__f__probe as __f__time'] + values, name ~ '_groups', joins)}) %}
{% endmacro %}

{% macro grouped_select(groups, stage, source, condition=none) %}
  {% do return(feature_store.select_sql(groups + feature_store.stage_columns(stage), source, [condition, 'group by ' ~ groups | join(', ')])) %}
{% endmacro %}

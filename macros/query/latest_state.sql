{#
  What the client needs to go on from a latest model; docs/latest-models.md is the contract. Each macro reads
  `__f__rows` and `__f__keys`, and gives `ctes`, the names of those to join by key in `joins`, and `columns`.
#}

{% macro history_state(table) %}
  {% set select, keys, key_list = feature_store.select_sql, table.key_columns, table.key_columns | join(', ') %}
  {% set state = {'ctes': [], 'joins': [], 'columns': ['__f__keys.__f__rows']} %}
  {% set aggregated = table.features | selectattr('aggregation', 'defined') | list %}

  {% set reach = [feature_store.widest_window(aggregated), 86400 * 10 ** 6 if table.event_id_column else 0] | max %}
  {% if reach %}
    {% set inputs = feature_store.feature_inputs(aggregated | selectattr('window')) | list %}
    {% set order = feature_store.format_each('{} nulls first', feature_store.row_columns(table, inputs)[keys | length:]) %}
    {% do state.ctes.append(feature_store.cte('__f__recent', select(
      feature_store.row_columns(table, inputs) + ['row_number() over (partition by {} order by {}) as place'.format(key_list, order | join(', '))],
      '__f__rows', ['join __f__keys using ({})'.format(key_list), 'where __f__time >= __f__newest - ' ~ reach]
    ))) %}
    {% do feature_store.add_arrays(state, table, '__f__recent', inputs, 'place') %}
  {% endif %}

  {% set shared = [] %}
  {% for feature in aggregated | rejectattr('window') | unique(attribute='state') %}
    {% set name = feature.state %}
    {% set kept = feature.kind.state({
      'events': '__f__rows', 'key_columns': keys, 'id': table.event_id_column and '__f__id', 'value': feature.value, 'match': feature.match
    }) %}
    {% set names = feature_store.format_each(name ~ '_{}', range(kept.parts | length)) %}
    {% set parts = feature_store.format_each('{} as {}', kept.parts, names) %}
    {% do state.columns.extend(names) %}
    {% if kept.rows %}
      {% set clause = 'where ' ~ kept.one_row if kept.one_row else 'group by ' ~ key_list %}
      {% do state.ctes.extend([feature_store.cte(name ~ '_rows', kept.rows), feature_store.cte(name, select(keys + parts, name ~ '_rows', [clause]))]) %}
      {% do state.joins.append(name) %}
    {% else %}
      {% do shared.extend(parts) %}
    {% endif %}
  {% endfor %}
  {% if shared %}
    {% do state.ctes.append(feature_store.cte('__f__states', select(keys + shared, '__f__rows', ['group by ' ~ key_list]))) %}
    {% do state.joins.append('__f__states') %}
  {% endif %}
  {% do return(state) %}
{% endmacro %}

{% macro plain_state(table) %}
  {% set rows = '__f__rows join __f__keys using ({})'.format(table.key_columns | join(', ')) %}
  {% set state = {'ctes': feature_store.unbeaten_rows('__f__unbeaten', table, rows, '__f__newest'), 'joins': [], 'columns': ['__f__moment']} %}
  {# Of these rows, each that ranks higher becomes visible later. #}
  {% do feature_store.add_arrays(state, table, '__f__unbeaten', feature_store.plain_inputs(table), 'visible_at') %}
  {% if table.event_id_column %}
    {% set arrays = dict(zip(['__f__known_ids', '__f__known_at'], feature_store.ordered_arrays(['__f__id', '__f__time'], '__f__id'))) %}
    {% do state.ctes.append(feature_store.cte('__f__known', feature_store.select_sql(
      table.key_columns + feature_store.format_each('{1} as {0}', arrays, arrays.values() | list), rows, [
        'where __f__id is not null and __f__time >= __f__newest - ' ~ [table.ttl or 0, 86400 * 10 ** 6] | max,
        'group by ' ~ table.key_columns | join(', ')
      ]
    ))) %}
    {% do state.joins.append('__f__known') %}
    {% do state.columns.extend(arrays) %}
  {% endif %}
  {% do return(state) %}
{% endmacro %}

{# Adds to `state` an array of each column of `rows`, all in the order of `position`. #}
{% macro add_arrays(state, table, rows, inputs, position) %}
  {% set columns, arrays = feature_store.row_columns(table, inputs)[table.key_columns | length:], [] %}
  {% for column, array in zip(columns, feature_store.ordered_arrays(columns, position)) %}
    {% set name = {'__f__time': '__f__times', '__f__id': '__f__ids'}.get(column, column) %}
    {% do arrays.append(array ~ ' as ' ~ name) %}
    {% do state.columns.append('__f__arrays.' ~ name) %}
  {% endfor %}
  {% do state.ctes.append(feature_store.cte('__f__arrays', feature_store.select_sql(
    table.key_columns + arrays, rows, ['group by ' ~ table.key_columns | join(', ')]
  ))) %}
  {% do state.joins.append('__f__arrays') %}
{% endmacro %}

{#
  What the client needs to go on from a latest model; docs/latest-models.md is the contract. Each macro reads
  `__f__rows` and `__f__keys`, and gives `ctes`, the names of those to join by key in `joins`, and `columns`.
#}

{% macro history_state(table) %}
  {% set select, keys, key_list = feature_store.select_sql, table.key_columns, table.key_columns | join(', ') %}
  {% set state = {'ctes': [], 'joins': [], 'columns': ['__f__older_until']} %}
  {% set aggregated = table.features | selectattr('aggregation', 'defined') | list %}

  {% set reach = [feature_store.widest_window(aggregated), 86400 * 10 ** 6 if table.event_id_column else 0] | max %}
  {% set inputs = feature_store.feature_inputs(aggregated) | list %}
  {% set columns, join = feature_store.row_columns(table, inputs), 'join __f__keys using ({})'.format(key_list) %}
  {% set order = feature_store.format_each('{} nulls first', columns[keys | length:]) %}
  {% do state.ctes.extend([
    feature_store.cte('__f__recent', select(
      columns + ['row_number() over (partition by {} order by {}) as place'.format(key_list, order | join(', '))],
      '__f__rows', [join, 'where __f__time >= __f__floor - ' ~ reach]
    )),
    feature_store.cte('__f__older', select(columns, '__f__rows', [join, 'where __f__time < __f__floor - ' ~ reach]), inlined=true)
  ]) %}
  {% do feature_store.add_arrays(state, table, '__f__recent', inputs, 'place') %}

  {% set shared = ['max(__f__time) as __f__older_until'] %}
  {% for feature in aggregated | rejectattr('window') | unique(attribute='state') %}
    {% set name = feature.state %}
    {% set kept = feature.kind.state({
      'events': '__f__older', 'key_columns': keys, 'id': table.event_id_column and '__f__id', 'value': feature.value, 'match': feature.match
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
  {% do state.ctes.append(feature_store.cte('__f__states', select(keys + shared, '__f__older', ['group by ' ~ key_list]))) %}
  {% do state.joins.append('__f__states') %}
  {% do return(state) %}
{% endmacro %}

{% macro plain_state(table) %}
  {% set select, keys, key_list = feature_store.select_sql, table.key_columns, table.key_columns | join(', ') %}
  {% set rows = '__f__rows join __f__keys using ({})'.format(key_list) %}
  {# A row from the floor on may be tied with the moment asked for, and then does not yet hide older ones. #}
  {% set ranked = feature_store.unbeaten_rows('__f__unbeaten', table, rows, 'case when __f__time >= __f__floor then __f__time + 1 else __f__floor - 1 end')[0] %}
  {% set kept = '__f__time >= __f__floor or beaten_at is null or visible_at < beaten_at' %}
  {% set place = 'row_number() over (partition by {} order by {}) as place'.format(key_list, feature_store.plain_order(table, 'nulls first')) %}
  {% set state = {'joins': ['__f__older'], 'columns': ['__f__moment', '__f__older_until'], 'ctes': [
    ranked,
    feature_store.cte('__f__kept', select(['*', place], '__f__unbeaten_ranked', ['where ' ~ kept])),
    feature_store.cte('__f__older', select(keys + ['max(__f__time) as __f__older_until'], '__f__unbeaten_ranked', ['where not ({})'.format(kept), 'group by ' ~ key_list]))
  ]} %}
  {% do feature_store.add_arrays(state, table, '__f__kept', feature_store.plain_inputs(table), 'place') %}
  {% if table.event_id_column %}
    {% do state.ctes.append(feature_store.cte('__f__known', select(
      keys + [feature_store.ordered_arrays(['__f__id'], '__f__id')[0].non_null ~ ' as __f__known_ids'], rows, [
        'where __f__id is not null and __f__time >= __f__newest - ' ~ [table.ttl or 0, 86400 * 10 ** 6] | max,
        'group by ' ~ key_list
      ]
    ))) %}
    {% do state.joins.append('__f__known') %}
    {% do state.columns.append('__f__known_ids') %}
  {% endif %}
  {% do return(state) %}
{% endmacro %}

{# Adds to `state` an array of each column of `rows`, all in the order of `position`. #}
{% macro add_arrays(state, table, rows, inputs, position) %}
  {% set columns, arrays = feature_store.row_columns(table, inputs)[table.key_columns | length:], [] %}
  {% for column, array in zip(columns, feature_store.ordered_arrays(columns, position)) %}
    {% set name = {'__f__time': '__f__times', '__f__id': '__f__ids'}.get(column, column) %}
    {% do arrays.append(array.non_null ~ ' as ' ~ name) %}
    {% do state.columns.append('__f__arrays.' ~ name) %}
    {% if not loop.first %}
      {% do arrays.append(array.present ~ ' as __f__has_' ~ name[5:]) %}
      {% do state.columns.append('__f__has_' ~ name[5:]) %}
    {% endif %}
  {% endfor %}
  {% do state.ctes.append(feature_store.cte('__f__arrays', feature_store.select_sql(
    table.key_columns + arrays, rows, ['group by ' ~ table.key_columns | join(', ')]
  ))) %}
  {% do state.joins.append('__f__arrays') %}
{% endmacro %}

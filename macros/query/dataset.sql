{# Each table is evaluated once for each distinct key and time of the labels, so no join can repeat a label. #}
{% macro dataset_query(label, tables, label_columns) %}
  {% set select, ctes, outputs, joins = feature_store.select_sql, [], [], [] %}
  {% set label_time = feature_store.to_micros('labels.' ~ label.timestamp_column) %}
  {% for table in tables %}
    {% set name = '__f__{}_{}'.format(loop.index, modules.re.sub('[^a-z0-9]+', '_', table.name | lower)[:24]) %}
    {% set asked = {'entity_columns': table.label_columns, 'key_columns': table.key_columns, 'timestamp_column': label.timestamp_column} %}
    {% set shift = ' - 1' if table.features and not table.inclusive else '' %}
    {% do ctes.extend(feature_store.read_rows(name ~ '_labels', asked, '__f__labels', {})) %}
    {% do ctes.append(feature_store.cte(name ~ '_probes', select(
      table.key_columns + ['__f__time{} as __f__time'.format(shift)], name ~ '_labels', ['group by {}, __f__time'.format(table.key_columns | join(', '))]
    ))) %}
    {% do ctes.extend(feature_store.table_rows(name ~ '_rows', table, table.chosen)) %}
    {% set values = feature_store.table_values(name, table, name ~ '_rows', name ~ '_probes', strict=not table.inclusive) %}
    {% do ctes.extend(values.ctes) %}
    {% do outputs.extend(values.columns) %}

    {% set conditions = [] %}
    {% for key in table.key_columns %}
      {% do conditions.append('{}.{} = {}'.format(name, key, feature_store.clean_value('labels.' ~ table.label_columns[loop.index0]))) %}
    {% endfor %}
    {% do joins.append('left join {}\n        on '.format(name) ~ (conditions + ['{}.__f__time = {}{}'.format(name, label_time, shift)]) | join('\n        and ')) %}
  {% endfor %}
  {% do return(feature_store.query_sql(
    '__f__dataset',
    [feature_store.cte('__f__labels', select(['*'], label.relation))] + ctes,
    select(outputs + feature_store.format_each('labels.{}', label_columns), '__f__labels as labels', joins)
  )) %}
{% endmacro %}

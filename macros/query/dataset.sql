{# Each table is evaluated once for each distinct key and time of the labels, so no join can repeat a label. #}
{% macro dataset_query(label, tables, label_columns) %}
  {%- set parts, outputs = [], [] %}
  {%- for table in tables %}
    {%- set name = '__f__{}_{}'.format(loop.index, modules.re.sub('[^a-z0-9]+', '_', table.name | lower)[:24]) %}
    {%- set table = feature_store.with_matched_keys(table, label.relation, label.types) %}
    {%- do parts.append({'name': name, 'table': table, 'asked': feature_store.asked_columns(name, table, label)}) %}
    {%- for output, slot in feature_store.output_slots(table).items() %}
      {%- do outputs.append('{}.{} as {}'.format(name, slot, output)) %}
    {%- endfor %}
  {%- endfor %}

  {%- set ctes %}
__f__labels as (
    select
        *
        {%- for part in parts %}
        {%- for column in part.asked %},
        {{ column.sql }} as {{ column.alias }}
        {%- endfor %}
        {%- endfor %}
    from {{ label.relation }}
),
{%- for part in parts %}
  {%- set name, table = part.name, part.table %}

{{ name }}_probes as (
    select distinct
        {%- for column in part.asked %}
        {{ column.clean }} as {{ column.name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from __f__labels
    where {% for column in part.asked %}{{ column.alias }} is not null{{ ' and ' if not loop.last }}{% endfor %}
),
{{- feature_store.table_rows(name ~ '_rows', table, table.chosen) }}
{{- feature_store.table_values(name, table, name ~ '_rows', name ~ '_probes', strict=not table.inclusive) }}
{%- endfor %}
  {%- endset %}

{%- call feature_store.query('__f__dataset', ctes) %}
    select
        {{ feature_store.select_list(outputs + feature_store.format_each('labels.{}', label_columns)) }}
    from __f__labels as labels
    {%- for part in parts %}
    left join {{ part.name }}
        {%- for column in part.asked %}
        {{ 'on' if loop.first else 'and' }} {{ part.name }}.{{ column.name }} = {{ column.clean }}
        {%- endfor %}
    {%- endfor %}
{%- endcall %}
{%- endmacro %}

{#
  The key and time at which a label reads `table`. Each column has its `sql`, its `alias` among the labels, that
  made `clean`, and its `name` in a probe.
#}
{% macro asked_columns(name, table, label) %}
  {% set columns = [] %}
  {% for key, sql in zip(table.key_columns, table.label_keys) %}
    {% set alias = name ~ '_key_' ~ loop.index %}
    {% do columns.append({'sql': sql, 'alias': alias, 'clean': feature_store.clean_value(alias), 'name': key}) %}
  {% endfor %}
  {% set moment = feature_store.moment_in(table, feature_store.to_micros(label.timestamp_column)) %}
  {% set shift = ' - 1' if table.features and not table.inclusive else '' %}
  {% do return(columns + [{'sql': moment ~ shift, 'alias': name ~ '_time', 'clean': name ~ '_time', 'name': '__f__time'}]) %}
{% endmacro %}

{% macro history_query(table, events) %}
  {%- set ctes = feature_store.source_events('__f__events', table, events)
    ~ feature_store.feature_values('__f__values', table, table.features, '__f__events') %}
{%- call feature_store.query('__f__history', ctes) %}
    select
        {{ feature_store.select_list(feature_store.history_columns(table)) }}
    from __f__values
{%- endcall %}
{%- endmacro %}

{#
  The inputs are kept so that windows can be evaluated at other moments, and changed events be found. The type of
  `__f__timestamp_type` tells readers whether the events were dated by the day.
#}
{% macro history_columns(table) %}
  {% do return(
    feature_store.format_each('{} as {}', table.key_columns, table.entity_columns)
    + [feature_store.from_micros('__f__time') ~ ' as ' ~ table.timestamp_column]
    + (['__f__id as ' ~ table.event_id_column] if table.event_id_column else [])
    + feature_store.format_each('{} as {}', table.features | map(attribute='slot'), table.features | map(attribute='name') | list)
    + feature_store.feature_inputs(table.features) | list
    + [feature_store.null_like(table.timestamp_column, '__f__parent') ~ ' as __f__timestamp_type']
    + ['cast(null as boolean) as ' ~ table.stamp]
  ) %}
{% endmacro %}

{% macro history_query(table, events) %}
  {% set ctes = feature_store.source_events('__f__events', table, events)
    + feature_store.window_values('__f__values', table, table.features, '__f__events') %}
  {% do return(feature_store.query_sql('__f__history', ctes, feature_store.select_sql(feature_store.history_columns(table), '__f__values'))) %}
{% endmacro %}

{# The inputs are kept so that windows can be evaluated at other moments, and changed events be found. #}
{% macro history_columns(table) %}
  {% do return(
    feature_store.format_each('{} as {}', table.key_columns, table.entity_columns)
    + [feature_store.from_micros('__f__time') ~ ' as ' ~ table.timestamp_column]
    + (['__f__id as ' ~ table.event_id_column] if table.event_id_column else [])
    + feature_store.format_each('{0[slot]} as {0[name]}', table.features)
    + feature_store.feature_inputs(table.features) | list
    + [feature_store.null_like(table.timestamp_column, '__f__source_clean') ~ ' as __f__timestamp_type']
    + ['cast(null as boolean) as ' ~ table.stamp]
  ) %}
{% endmacro %}

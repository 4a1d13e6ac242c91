{# `as_of` is SQL for microseconds, or none; then `stamp` names the column that vouches for the definitions. #}
{% macro latest_query(table, as_of, stamp) %}
  {% set select, keys, key_list = feature_store.select_sql, table.key_columns, table.key_columns | join(', ') %}
  {% set now = feature_store.to_micros(dbt.current_timestamp() | trim) %}
  {% set horizon = now ~ ' + ' ~ 86400 * 10 ** 6 %}
  {% set conditions = ['__f__time <= ' ~ horizon] %}
  {% if as_of %}
    {% do conditions.append('__f__time <= ' ~ as_of) %}
    {% do conditions.append(table.created_column and 'coalesce(__f__created, __f__time) <= ' ~ as_of) %}
  {% endif %}
  {% set known_at = 'case when __f__created > __f__time and __f__created <= {} then __f__created else __f__time end' if table.created_column else '__f__time' %}

  {% set ctes = feature_store.table_rows('__f__stored', table, table.features) + [
    feature_store.cte('__f__rows', select(['*'], '__f__stored', ['where ' ~ conditions | select | join(' and ')]), inlined=true),
    feature_store.cte('__f__keys', select(keys + [
      'max(__f__time) as __f__newest',
      'min(__f__time) as __f__oldest',
      'count(*) as __f__rows',
      feature_store.moment_in(table, 'least(max(__f__time), {}) - 300000000'.format(now)) ~ ' as __f__floor'
    ] + ([] if table.features else ['max({}) as __f__moment'.format(known_at.format(now))]), '__f__rows', ['group by ' ~ key_list])),
    feature_store.cte('__f__as_of', '    select {} as __f__time'.format(as_of) if as_of else select(
      ['least(max({}), {}) as __f__time'.format(known_at.format(horizon), now)], '__f__rows'
    )),
    feature_store.cte('__f__probes', select(keys + ['__f__time'], '__f__keys', ['cross join __f__as_of']))
  ] %}
  {% set values = feature_store.table_values('__f__values', table, '__f__rows', '__f__probes', lone=true) %}
  {% set state = {'ctes': [], 'joins': [], 'columns': []} if as_of
    else feature_store.history_state(table) if table.features else feature_store.plain_state(table) %}

  {# A listed key or timestamp is not repeated. #}
  {% set own = table.entity_columns + [table.timestamp_column] %}
  {% set columns = [] %}
  {% for column in values.columns %}
    {% do columns.extend([column] if feature_store.names_except([table.outputs[loop.index0]], own) else []) %}
  {% endfor %}
  {% set newest = feature_store.from_micros('__f__newest') %}
  {% do columns.extend(feature_store.format_each('{} as {}', keys + [newest], own)) %}
  {% if not table.features and keys | length == 1 %}
    {% do columns.extend([keys[0] ~ ' as __f__entity', newest ~ ' as __f__timestamp']) %}
  {% endif %}
  {% if not as_of %}
    {% do columns.extend(['__f__newest', '__f__oldest', '__f__keys.__f__rows', now ~ ' as __f__built_at', '(select __f__time from __f__as_of) as __f__evaluated_at'] + state.columns + ['cast(null as boolean) as ' ~ stamp]) %}
  {% endif %}
  {% set joins = feature_store.format_each('left join {} using (' ~ key_list ~ ')', ['__f__values'] + state.joins) %}
  {% do return(feature_store.query_sql('__f__latest', ctes + values.ctes + state.ctes, select(columns, '__f__keys', joins))) %}
{% endmacro %}

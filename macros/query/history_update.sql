{#
  `compiled`, a model's SQL, with its `windowed_aggregate` call swapped for the query of what to change in
  `target`. The events' SQL is cut out of it, so it stays as dbt wrote it: ephemeral, deferred or empty.
#}
{% macro history_update_sql(table, compiled, target) %}
  {% set head, tail = feature_store.history_query(table, '\0').split('\0') %}
  {% set before, _, rest = compiled.partition(head) %}
  {% set events, found, after = rest.partition(tail) %}
  {% set comments = modules.re.compile('(?s)--[^\\n]*|/\\*.*?\\*/') %}
  {# Only the CTEs of ephemeral parents may come before the call. #}
  {% if not found or comments.sub('', after).strip() or ('__dbt__cte__' not in events and comments.sub('', before).strip()) %}
    {% do feature_store.refuse(table.place, 'a feature_history model holds one windowed_aggregate call and no other SQL; move the rest into a model of its own') %}
  {% endif %}
  {% do return(before ~ feature_store.history_update_query(table, events, target)) %}
{% endmacro %}

{#
  Rows in the shape of the history table. For each key whose events differ from those that `target` keeps, there
  is a marker, whose stamp is true, at the first moment that differs; and the key's rows from that moment on.

  Counts and checksums are compared by day, which takes one cheap scan of each side, and then by key and moment
  within the days that differ. Nothing is remembered between runs but the table itself.
#}
{% macro history_update_query(table, events, target) %}
  {% set select, keys = feature_store.select_sql, table.key_columns %}
  {% set inputs = feature_store.feature_inputs(table.features) | list %}
  {% set checksum = feature_store.row_checksum(feature_store.row_columns(table, inputs)) %}
  {% set day = 'floor(__f__time / {})'.format(86400 * 10 ** 6) %}
  {% set differs = 'having sum(tally) <> 0 or sum(checksum) <> 0' %}

  {% set days, rows = [], [] %}
  {% for side, sign in [('__f__events', ''), ('__f__stored', '-')] %}
    {% do days.append(select(
      [day ~ ' as day_number', sign ~ 'count(*) as tally', '{}sum({}) as checksum'.format(sign, checksum)], side, ['group by 1']
    )) %}
    {% do rows.append(select(
      keys + ['__f__time', sign ~ '1 as tally', sign ~ checksum ~ ' as checksum'], side, ['where {} in (select day_number from __f__changed_days)'.format(day)]
    )) %}
  {% endfor %}
  {% set ctes = feature_store.source_events('__f__events', table, events)
    + feature_store.stored_events('__f__stored', table, target | string, table.features) + [
    feature_store.cte('__f__days', days),
    feature_store.cte('__f__changed_days', select(['day_number'], '__f__days', ['group by day_number', differs])),
    feature_store.cte('__f__suspects', rows),
    feature_store.cte('__f__changed_moments', select(keys + ['__f__time'], '__f__suspects', ['group by {}, __f__time'.format(keys | join(', ')), differs])),
    feature_store.cte('__f__changes', select(keys + ['min(__f__time) as __f__first'], '__f__changed_moments', ['group by ' ~ keys | join(', ')]))
  ] + feature_store.window_values('__f__values', table, table.features, '__f__events', ranges='__f__changes') %}

  {% set columns = feature_store.history_columns(table) %}
  {% set marker = keys + [feature_store.from_micros('__f__first')] + ['null'] * (columns | length - keys | length - 2) + ['true'] %}
  {% do return(feature_store.query_sql('__f__update', ctes, [select(columns, '__f__values'), select(marker, '__f__changes')] | join('\n    union all\n'))) %}
{% endmacro %}

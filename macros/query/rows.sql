{#
  Every plan works on rows with private names: the table's `key_columns`, `__f__time` in microseconds, `__f__id`
  and `__f__created` if it has them, and inputs `__f__in_*`. Values are clean, and no key or time is null.
#}

{% macro row_columns(table, inputs) %}
  {% do return(table.key_columns + ['__f__time'] + (['__f__id'] if table.event_id_column else [])
    + (['__f__created'] if table.created_column else []) + inputs | list) %}
{% endmacro %}

{# CTEs that end in `name`: the rows of `source`, where `inputs` maps input columns to their SQL. #}
{% macro read_rows(name, table, source, inputs, condition=none) %}
  {% set columns = feature_store.row_columns(table, inputs) %}
  {% set values = table.entity_columns + [feature_store.to_micros(table.timestamp_column)]
    + ([table.event_id_column] if table.event_id_column else [])
    + ([feature_store.to_micros(table.created_column)] if table.created_column else []) + inputs.values() | list %}
  {% set present = feature_store.format_each('{} is not null', table.key_columns + ['__f__time']) %}
  {% do return([
    feature_store.cte(name ~ '_read', feature_store.select_sql(feature_store.format_each('{} as {}', values, columns), source, [condition and 'where ' ~ condition]), inlined=true),
    feature_store.cte(name ~ '_clean', feature_store.select_sql(feature_store.clean_columns(columns), name ~ '_read'), inlined=true),
    feature_store.cte(name, feature_store.select_sql(['*'], name ~ '_clean', ['where ' ~ present | join(' and ')]), inlined=true)
  ]) %}
{% endmacro %}

{# The events that a built history table keeps. Naming its stamp fails on one built from other definitions. #}
{% macro stored_events(name, table, relation, features) %}
  {% set inputs = feature_store.feature_inputs(features) | list %}
  {% do return(feature_store.read_rows(name, table, relation, dict(zip(inputs, inputs)), table.stamp ~ ' is null')) %}
{% endmacro %}

{# A plain table's listed columns become the inputs `__f__in_0`, `__f__in_1` and so on. #}
{% macro plain_inputs(table) %}
  {% do return(dict(zip(feature_store.format_each('__f__in_{}', range(table.columns | length)), table.columns))) %}
{% endmacro %}

{# The events of a history table's parent. #}
{% macro source_events(name, table, relation) %}
  {% set select, names = feature_store.select_sql, feature_store.named_columns(table) %}
  {% do return([
    feature_store.cte('__f__source_clean', select(feature_store.clean_columns(names), relation), inlined=true),
    feature_store.cte('__f__source', select(feature_store.utc_columns(names, feature_store.zoned_columns(table)), '__f__source_clean'), inlined=true)
  ] + feature_store.first_attempts(name, table, '__f__source', feature_store.feature_inputs(table.features))) %}
{% endmacro %}

{# As `read_rows`, but of a key's rows that repeat an event id, only the earliest. #}
{% macro first_attempts(name, table, source, inputs) %}
  {% if not table.event_id_column %}
    {% do return(feature_store.read_rows(name, table, source, inputs)) %}
  {% endif %}
  {% set select, columns = feature_store.select_sql, feature_store.row_columns(table, inputs) %}
  {% set received, repeated = name ~ '_received', name ~ '_repeated' %}
  {% set identity = table.key_columns + ['__f__id'] %}
  {% set attempt = 'row_number() over (partition by {} order by {}) as attempt'.format(
    identity | join(', '), feature_store.format_each('{} nulls first', columns | reject('in', identity)) | join(', ')
  ) %}
  {# Where each reader of a CTE plans it anew, a plan that reads the rows once is many times smaller. #}
  {% if not feature_store.stores_ctes() %}
    {% do return(feature_store.read_rows(received, table, source, inputs) + [
      feature_store.cte(name ~ '_attempts', select(columns + [attempt], received)),
      feature_store.cte(name, select(columns, name ~ '_attempts', ['where attempt = 1 or __f__id is null']))
    ]) %}
  {% endif %}
  {# Few ids repeat, and finding those by a GROUP BY spares sorting all of the rows. #}
  {% do return(feature_store.read_rows(received, table, source, inputs) + [
    feature_store.cte(repeated, select(['__f__id as repeated_id'], received, ['group by __f__id', 'having count(__f__id) > 1'])),
    feature_store.cte(name ~ '_attempts', select(columns + [attempt], received, ['join {} on __f__id = repeated_id'.format(repeated)])),
    feature_store.cte(name, [
      select(columns, received, ['where not exists (select 1 from {} where __f__id = repeated_id)'.format(repeated)]),
      select(columns, name ~ '_attempts', ['where attempt = 1'])
    ], inlined=true)
  ]) %}
{% endmacro %}

{# `as_of` is SQL for microseconds, or none; then `stamp` names the column that vouches for the definitions. #}
{% macro latest_query(table, as_of, stamp) %}
  {%- set keys, now = table.key_columns | join(', '), feature_store.now_micros() %}
  {%- set horizon = now ~ ' + ' ~ feature_store.day_micros() %}
  {%- set as_of = as_of and feature_store.moment_in(table, as_of) %}
  {%- set state = {'ctes': '', 'joins': [], 'rows': '__f__rows'} if as_of
    else feature_store.history_state(table) if table.features else feature_store.plain_state(table) %}

  {%- set ctes %}
{{- feature_store.table_rows('__f__stored', table, table.features) }}

{%- call feature_store.cte('__f__rows', inlined=true) %}
    select *
    from __f__stored
    where __f__time <= {{ horizon }}
        {%- if as_of %}
        and __f__time <= {{ as_of }}
        {%- endif %}
        {%- if as_of and table.created_column %}
        and coalesce(__f__created, __f__time) <= {{ as_of }}
        {%- endif %}
{%- endcall %}

__f__keys as (
    select
        {{ keys }},
        count(*) as __f__rows,
        min(__f__time) as __f__oldest,
        max(__f__time) as __f__newest,
        max({{ feature_store.known_at(table, now) }}) as __f__moment,
        max({{ feature_store.reached_at(table, horizon, now) }}) as __f__reached,
        {{ feature_store.moment_in(table, 'least(max(__f__time), {}) - 300000000'.format(now)) }} as __f__floor
    from __f__rows
    group by {{ keys }}
),

__f__as_of as (
    {%- if as_of %}
    select {{ as_of }} as __f__time
    {%- else %}
    select {{ feature_store.moment_in(table, 'least(max(__f__reached), {})'.format(now)) }} as __f__time
    from __f__keys
    {%- endif %}
),

__f__probes as (
    select {{ keys }}, __f__time
    from __f__keys
    cross join __f__as_of
),
{{- state.ctes }}
{{- feature_store.table_values('__f__values', table, state.rows, '__f__probes', one_each=true) }}
  {%- endset %}

  {%- set own = table.entity_columns + [table.timestamp_column] %}
{%- call feature_store.query('__f__latest', ctes) %}
    select
        {#- A listed key or timestamp is not repeated. #}
        {%- for output, slot in feature_store.output_slots(table).items() if feature_store.names_except([output], own) %}
        __f__values.{{ slot }} as {{ output }},
        {%- endfor %}
        {%- for key, column in zip(table.key_columns, table.entity_columns) %}
        {{ key }} as {{ column }},
        {%- endfor %}
        {{ feature_store.from_micros('__f__newest') }} as {{ table.timestamp_column }}
        {%- if not table.features and table.key_columns | length == 1 %},
        {{ keys }} as __f__entity,
        {{ feature_store.from_micros('__f__newest') }} as __f__timestamp
        {%- endif %}
        {%- if not as_of %},
        __f__newest,
        __f__oldest,
        __f__keys.__f__rows,
        {{ now }} as __f__built_at,
        (select count(*) from __f__keys) as __f__key_count,
        (select __f__time from __f__as_of) as __f__evaluated_at,
        {{ feature_store.select_list(state.columns) }},
        cast(null as boolean) as {{ stamp }}
        {%- endif %}
    from __f__keys
    {%- for joined in ['__f__values'] + state.joins %}
    left join {{ joined }} using ({{ keys }})
    {%- endfor %}
{%- endcall %}
{%- endmacro %}

{# The later of a row's timestamp and its creation, unless that is past `limit`. #}
{% macro known_at(table, limit) %}
  {% if not table.created_column %}
    {% do return('__f__time') %}
  {% endif %}
  {% do return('case when __f__created > __f__time and __f__created <= {} then __f__created else __f__time end'.format(limit)) %}
{% endmacro %}

{# The moment to which a row takes its table. An end that has passed counts, or a table's last deletion would never show. #}
{% macro reached_at(table, horizon, now) %}
  {% set known = feature_store.known_at(table, horizon) %}
  {% do return('greatest({0}, case when __f__valid_to <= {1} then __f__valid_to else {0} end)'.format(known, now) if table.valid_to else known) %}
{% endmacro %}

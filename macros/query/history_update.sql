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
  {%- set keys, columns = table.key_columns | join(', '), feature_store.history_columns(table) %}
  {%- set checksum = feature_store.row_checksum(feature_store.row_columns(table, feature_store.feature_inputs(table.features))) %}
  {%- set day = 'floor(__f__time / {})'.format(feature_store.day_micros()) %}

  {%- set ctes %}
{{- feature_store.source_events('__f__events', table, events) }}
{{- feature_store.stored_events('__f__stored', table, target | string, table.features) }}

__f__days as (
    select {{ day }} as day_number, count(*) as tally, sum({{ checksum }}) as checksum
    from __f__events
    group by 1
    union all
    select {{ day }}, -count(*), -sum({{ checksum }})
    from __f__stored
    group by 1
),

__f__changed_days as (
    select day_number
    from __f__days
    group by day_number
    having sum(tally) <> 0 or sum(checksum) <> 0
),

__f__suspects as (
    select {{ keys }}, __f__time, 1 as tally, {{ checksum }} as checksum
    from __f__events
    where {{ day }} in (select day_number from __f__changed_days)
    union all
    select {{ keys }}, __f__time, -1, -{{ checksum }}
    from __f__stored
    where {{ day }} in (select day_number from __f__changed_days)
),

__f__changed_moments as (
    select {{ keys }}, __f__time
    from __f__suspects
    group by {{ keys }}, __f__time
    having sum(tally) <> 0 or sum(checksum) <> 0
),

__f__changes as (
    select {{ keys }}, min(__f__time) as __f__first
    from __f__changed_moments
    group by {{ keys }}
),
{{- feature_store.feature_values('__f__values', table, table.features, '__f__events', ranges='__f__changes') }}
  {%- endset %}

{%- call feature_store.query('__f__update', ctes) %}
    select
        {{ feature_store.select_list(columns) }}
    from __f__values
    union all
    select {{ keys }}, {{ feature_store.from_micros('__f__first') }}, {{ 'null, ' * (columns | length - table.key_columns | length - 2) }}true
    from __f__changes
{%- endcall %}
{%- endmacro %}

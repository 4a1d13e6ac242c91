{#
  What the client needs to go on from a latest model; docs/latest-models.md is the contract. Each macro reads
  `__f__rows` and `__f__keys`, and gives `ctes`, the names of those to join by key in `joins`, `columns`, and in `rows`
  a CTE with all that the public columns need.
#}

{% macro history_state(table) %}
  {%- set keys, inputs = table.key_columns | join(', '), feature_store.feature_inputs(table.features) %}
  {%- set columns = feature_store.row_columns(table, inputs) | join(', ') %}
  {%- set reach = [feature_store.widest_window(table.features), feature_store.day_micros() if table.event_id_column else 0] | max %}
  {%- set arrays = feature_store.row_arrays(table, inputs, '__f__recent') %}
  {%- set states = feature_store.lifetime_states(table, '__f__older') %}

  {%- set ctes %}

__f__recent as (
    select
        {{ columns }},
        row_number() over (partition by {{ keys }} order by {{ feature_store.row_order(table, inputs, 'nulls first') }}) as place
    from __f__rows
    join __f__keys using ({{ keys }})
    where __f__time >= __f__floor - {{ reach }}
),
{{- arrays.cte }}

{%- call feature_store.cte('__f__older', inlined=true) %}
    select {{ columns }}
    from __f__rows
    join __f__keys using ({{ keys }})
    where __f__time < __f__floor - {{ reach }}
{%- endcall %}

__f__states as (
    select
        {{ keys }},
        max(__f__time) as __f__older_until
        {%- for state in states if not state.rows %},
        {{ feature_store.select_list(state.select) }}
        {%- endfor %}
    from __f__older
    group by {{ keys }}
),
{%- for state in states if state.rows %}

{{ state.name }}_rows as ({{ state.rows }}
),

{{ state.name }} as (
    select
        {{ feature_store.select_list([keys] + state.select) }}
    from {{ state.name }}_rows
    {{ 'where ' ~ state.one_row if state.one_row else 'group by ' ~ keys }}
),
{%- endfor %}
  {%- endset %}

  {% set outputs = ['__f__older_until'] + arrays.columns %}
  {% for state in states %}
    {% do outputs.extend(state.columns) %}
  {% endfor %}
  {% set joins = ['__f__arrays', '__f__states'] + states | selectattr('rows') | map(attribute='name') | list %}
  {% do return({'ctes': ctes, 'joins': joins, 'columns': outputs, 'rows': '__f__rows'}) %}
{% endmacro %}

{# Each different state (see aggregations/registry.sql), with its `name`, its `columns`, and their `select` list. #}
{% macro lifetime_states(table, events) %}
  {% set states = [] %}
  {% for feature in feature_store.lifetime_features(table.features) | unique(attribute='state') %}
    {% set state = feature.kind.state(feature_store.new_frame(table, feature, events)) %}
    {% set columns = feature_store.format_each(feature.state ~ '_{}', range(state.parts | length)) %}
    {% do states.append(dict(state, name=feature.state, columns=columns, select=feature_store.format_each('{} as {}', state.parts, columns))) %}
  {% endfor %}
  {% do return(states) %}
{% endmacro %}

{% macro plain_state(table) %}
  {%- set keys, inputs = table.key_columns | join(', '), feature_store.plain_inputs(table) %}
  {%- set columns = feature_store.row_columns(table, inputs) | join(', ') %}
  {%- set arrays = feature_store.row_arrays(table, inputs, '__f__kept') %}
  {%- set is_kept = '__f__time >= __f__floor or beaten_at is null or visible_at < beaten_at' %}

  {%- set ctes %}
{#- A row that is visible before the floor hides all earlier ones for good, so those need no sorting. #}

__f__starts as (
    select
        {{ keys }}, __f__floor,
        coalesce(
            max(case when __f__time < __f__floor{{ ' and coalesce(__f__created, __f__time) < __f__floor' if table.created_column }} then __f__time end),
            min(__f__time)
        ) as __f__start
    from __f__rows
    join __f__keys using ({{ keys }})
    group by {{ keys }}, __f__floor
),

__f__recent as (
    select {{ columns }}, __f__floor
    from __f__rows
    join __f__starts using ({{ keys }})
    where __f__time >= __f__start
),

{#- A row from the floor on may be tied with the moment asked for, and then hides nothing yet. #}
{{- feature_store.ranked_rows('__f__ranked', table, '__f__recent', 'case when __f__time < __f__floor then __f__floor - 1 else __f__time + 1 end') }}

__f__kept as (
    select {{ columns }}, -standing as place
    from __f__ranked
    where {{ is_kept }}
),
{{- arrays.cte }}

__f__left_out as (
    select {{ keys }}, __f__time from __f__rows join __f__starts using ({{ keys }}) where __f__time < __f__start
    union all
    select {{ keys }}, __f__time from __f__ranked where not ({{ is_kept }})
),

__f__older as (
    select {{ keys }}, max(__f__time) as __f__older_until
    from __f__left_out
    group by {{ keys }}
),
{%- if table.event_id_column %}

__f__known as (
    select {{ keys }}, {{ feature_store.ordered_array('__f__id', '__f__id') }} as __f__known_ids
    from __f__rows
    join __f__keys using ({{ keys }})
    where __f__id is not null and __f__time >= __f__newest - {{ [table.ttl or 0, feature_store.day_micros()] | max }}
    group by {{ keys }}
),
{%- endif %}
  {%- endset %}

  {% do return({
    'ctes': ctes,
    'joins': ['__f__arrays', '__f__older'] + (['__f__known'] if table.event_id_column else []),
    'columns': ['__f__moment', '__f__older_until'] + arrays.columns + (['__f__known_ids'] if table.event_id_column else []),
    'rows': '__f__kept'
  }) %}
{% endmacro %}

{# The `cte` called `__f__arrays`, and its `columns`: each key's `rows` in the order of their `place`. #}
{% macro row_arrays(table, inputs, rows) %}
  {%- set columns = feature_store.value_columns(table, inputs) %}
  {%- set arrays = [{'name': '__f__times', 'column': '__f__time', 'presence': false}] %}
  {%- for column in columns[1:] %}
    {%- set series = 'ids' if column == '__f__id' else column[5:] %}
    {%- do arrays.append({'name': '__f__' ~ series, 'column': column, 'presence': false}) %}
    {%- do arrays.append({'name': '__f__has_' ~ series, 'column': column, 'presence': true}) %}
  {%- endfor %}

  {%- set cte %}

__f__arrays as ({{ feature_store.select_arrays(table.key_columns | join(', '), columns, arrays, rows) }}
),
  {%- endset %}
  {% do return({'cte': cte, 'columns': feature_store.format_each('__f__arrays.{}', arrays | map(attribute='name'))}) %}
{% endmacro %}

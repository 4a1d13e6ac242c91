{#
  Every plan works on rows with private names: the table's `key_columns`, `__f__time` in microseconds, `__f__created`,
  `__f__id` and `__f__valid_to` if it has them, and inputs `__f__in_*`. Values are clean, and no key or time is null.
#}

{# The columns after the key, in the order in which they rank rows, each with its SQL over the table's own columns. #}
{% macro row_values(table, inputs) %}
  {% set values = {'__f__time': feature_store.to_micros(table.timestamp_column)} %}
  {% if table.created_column %}
    {% do values.update({'__f__created': feature_store.to_micros(table.created_column)}) %}
  {% endif %}
  {% if table.event_id_column %}
    {% do values.update({'__f__id': table.event_id_column}) %}
  {% endif %}
  {% if table.valid_to %}
    {% do values.update({'__f__valid_to': table.valid_to}) %}
  {% endif %}
  {% do return(dict(values, **inputs)) %}
{% endmacro %}

{% macro value_columns(table, inputs) %}
  {% do return(feature_store.row_values(table, inputs) | list) %}
{% endmacro %}

{% macro row_columns(table, inputs) %}
  {% do return(table.key_columns + feature_store.value_columns(table, inputs)) %}
{% endmacro %}

{% macro row_order(table, inputs, direction) %}
  {% do return(feature_store.format_each('{} ' ~ direction, feature_store.value_columns(table, inputs)) | join(', ')) %}
{% endmacro %}

{# A plain table's listed columns become the inputs `__f__in_0`, `__f__in_1` and so on. #}
{% macro plain_inputs(table) %}
  {% do return(dict(zip(feature_store.format_each('__f__in_{}', range(table.columns | length)), table.columns))) %}
{% endmacro %}

{# CTEs that end in `name`: the rows of `source`, where `inputs` maps input columns to their SQL. #}
{% macro read_rows(name, table, source, inputs, condition=none) %}
  {%- set columns = dict(zip(table.key_columns, table.table_keys or table.entity_columns), **feature_store.row_values(table, inputs)) %}
{%- call feature_store.cte(name ~ '_read', inlined=true) %}
    select
        {%- for column, sql in columns.items() %}
        {{ sql }} as {{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ source }}
    {%- if condition %}
    where {{ condition }}
    {%- endif %}
{%- endcall %}

{%- call feature_store.cte(name ~ '_clean', inlined=true) %}
    select
        {{ feature_store.select_list(feature_store.clean_columns(columns | list)) }}
    from {{ name }}_read
{%- endcall %}

{%- call feature_store.cte(name, inlined=true) %}
    select *
    from {{ name }}_clean
    where {% for key in table.key_columns %}{{ key }} is not null and {% endfor %}__f__time is not null
{%- endcall %}
{%- endmacro %}

{# As `read_rows`, but of a key's rows that repeat an event id, only the earliest. #}
{% macro first_attempts(name, table, source, inputs, condition=none) %}
  {%- if not table.event_id_column %}
    {%- do return(feature_store.read_rows(name, table, source, inputs, condition)) %}
  {%- endif %}
  {%- set columns = feature_store.row_columns(table, inputs) | join(', ') %}
  {%- set order = feature_store.row_order(dict(table, event_id_column=none), inputs, 'nulls first') %}
  {%- set attempt = 'row_number() over (partition by {}, __f__id order by {})'.format(table.key_columns | join(', '), order) %}
{{- feature_store.read_rows(name ~ '_received', table, source, inputs, condition) }}

{%- if feature_store.stores_ctes() %}
{#- Few ids repeat, and finding those by a GROUP BY spares sorting all of the rows. #}

{{ name }}_repeated as (
    select __f__id as repeated_id
    from {{ name }}_received
    group by __f__id
    having count(__f__id) > 1
),

{{ name }}_attempts as (
    select {{ columns }}, {{ attempt }} as attempt
    from {{ name }}_received
    join {{ name }}_repeated on __f__id = repeated_id
),

{%- call feature_store.cte(name, inlined=true) %}
    select {{ columns }}
    from {{ name }}_received
    where not exists (select 1 from {{ name }}_repeated where __f__id = repeated_id)
    union all
    select {{ columns }}
    from {{ name }}_attempts
    where attempt = 1
{%- endcall %}

{%- else %}
{#- Where each reader of a CTE plans it anew, a plan that reads the rows once is many times smaller. #}

{{ name }}_attempts as (
    select {{ columns }}, {{ attempt }} as attempt
    from {{ name }}_received
),

{{ name }} as (
    select {{ columns }}
    from {{ name }}_attempts
    where attempt = 1 or __f__id is null
),
{%- endif %}
{%- endmacro %}

{# The events that a built history table keeps. Naming its stamp fails on one built from other definitions. #}
{% macro stored_events(name, table, relation, features) %}
  {% set inputs = feature_store.feature_inputs(features) | list %}
  {% do return(feature_store.read_rows(name, table, relation, dict(zip(inputs, inputs)), table.stamp ~ ' is null')) %}
{% endmacro %}

{# CTEs that end in `__f__source`: a history table's parent as its features' SQL sees it. #}
{% macro source_rows(table, relation) %}
  {%- set names = feature_store.named_columns(table) %}
{%- call feature_store.cte('__f__parent', inlined=true) %}
    select * from {{ relation }}
{%- endcall %}

{%- call feature_store.cte('__f__source_clean', inlined=true) %}
    select
        {{ feature_store.select_list(feature_store.clean_columns(names)) }}
    from __f__parent
{%- endcall %}

{%- call feature_store.cte('__f__source', inlined=true) %}
    select
        {{ feature_store.select_list(feature_store.utc_columns(names, feature_store.zoned_columns(table))) }}
    from __f__source_clean
{%- endcall %}
{%- endmacro %}

{# CTEs that end in `name`: the events of a history table's parent. #}
{% macro source_events(name, table, relation) %}
{{- feature_store.source_rows(table, relation) }}
{{- feature_store.first_attempts(name, table, '__f__source', feature_store.feature_inputs(table.features), feature_store.input_guard(table)) }}
{%- endmacro %}

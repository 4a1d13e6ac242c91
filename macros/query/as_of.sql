{#
  CTEs that end in `name`: for each row of `probes` (distinct keys and times) the inputs of the newest row of
  the plain table's `rows` that is visible then. A probe that sees no row is left out.
#}
{% macro plain_values(name, table, rows, probes, strict=false) %}
  {%- set keys, inputs = table.key_columns | join(', '), feature_store.plain_inputs(table) %}
  {%- set stamped = '__f__time + 1' if strict else '__f__time' %}
{%- if table.created_column %}
{{- feature_store.ranked_rows(name ~ '_ranked', table, rows, stamped) }}

{{ name }}_candidates as (
    select *
    from {{ name }}_ranked
    where beaten_at is null or visible_at < beaten_at
),
{%- else %}
{%- call feature_store.cte(name ~ '_candidates', inlined=true) %}
    select *, {{ stamped }} as visible_at
    from {{ rows }}
{%- endcall %}
{%- endif %}

{#- Finding the moment first leaves ties to be broken only among rows that some probe sees. #}
{{- feature_store.newest_moments(name ~ '_moments', table.key_columns, name ~ '_candidates', probes) }}

{{ name }}_seen as (
    select
        {{ keys }}, visible_at,
        __f__time as stamped_at,
        {%- if table.valid_to %}
        __f__valid_to,
        {%- endif %}
        row_number() over (
            partition by {{ keys }}, visible_at
            order by {{ feature_store.row_order(table, inputs, 'desc nulls last') }}
        ) as place,
        {{ inputs | join(', ') }}
    from {{ name }}_candidates
    join (select distinct {{ keys }}, visible_at from {{ name }}_moments) as moments using ({{ keys }}, visible_at)
),

{{ name }} as (
    select {{ keys }}, __f__time, {{ inputs | join(', ') }}
    from {{ name }}_moments
    join {{ name }}_seen using ({{ keys }}, visible_at)
    where place = 1
        {%- if table.ttl %}
        and __f__time <= stamped_at + {{ table.ttl }}
        {%- endif %}
        {#- A strict probe sees nothing that happens at its own moment: neither a row's start, nor its end. #}
        {%- if table.valid_to %}
        and (__f__valid_to is null or __f__time {{ '<=' if strict else '<' }} __f__valid_to)
        {%- endif %}
),
{%- endmacro %}

{#
  The CTE `name`: plain rows with their `standing`, 1 for a key's highest, and two times. `visible_at` is the later of
  `earliest` and the row's creation, and `beaten_at` is the soonest at which a higher row is visible. A row is only
  ever the answer between the two.
#}
{% macro ranked_rows(name, table, rows, earliest) %}
  {%- set visible_at = 'greatest({0}, coalesce(__f__created, {0}))'.format(earliest) if table.created_column else earliest %}
  {%- set from_the_top = 'partition by {} order by {}'.format(
    table.key_columns | join(', '), feature_store.row_order(table, feature_store.plain_inputs(table), 'desc nulls last')
  ) %}

{{ name }} as (
    select
        *,
        row_number() over ({{ from_the_top }}) as standing,
        {{ visible_at }} as visible_at,
        min({{ visible_at }}) over ({{ from_the_top }} rows between unbounded preceding and 1 preceding) as beaten_at
    from {{ rows }}
),
{%- endmacro %}

{# CTEs that end in `name`: each probe with the greatest `visible_at` of `rows` that is not after it. #}
{% macro newest_moments(name, key_columns, rows, probes) %}
  {%- set keys, asof_join = key_columns | join(', '), feature_store.asof_join() %}
{%- if asof_join %}

{{ name }} as (
    select probes.*, candidates.visible_at
    from {{ probes }} as probes
    {{ asof_join }} {{ rows }} as candidates
        on {{ feature_store.equal_columns('probes', 'candidates', key_columns) }}
        and probes.__f__time >= candidates.visible_at
),
{%- else %}

{{ name }}_timeline as (
    select {{ keys }}, visible_at as __f__time, visible_at from {{ rows }}
    union all
    select {{ keys }}, __f__time, null from {{ probes }}
),

{{ name }}_running as (
    select *, max(visible_at) over (partition by {{ keys }} order by __f__time) as newest
    from {{ name }}_timeline
),

{{ name }} as (
    select {{ keys }}, __f__time, newest as visible_at
    from {{ name }}_running
    where visible_at is null and newest is not null
),
{%- endif %}
{%- endmacro %}

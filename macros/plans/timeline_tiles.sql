{#
  The commonest value on a timeline, of the rows of `events`. Each counts from `arrival` on, and until `expiry` if any.

  A value's tally changes only when one of its events arrives or expires, so it is constant over spans of a key's
  numbered moments, and the answer at a moment is the best span that covers it. Each span is cut into aligned tiles
  whose sizes are powers of two, as in a segment tree; a moment then looks at one tile of each size. That costs
  rows times the logarithm of a window's rows.
#}
{% macro commonest_by_tiles(frame, events, arrival, expiry) %}
  {%- set plan, keys = frame.plan, frame.key_columns | join(', ') %}
  {%- set name = '{}_mode_{}'.format(plan.name, plan.lookups | length + 1) %}
  {#- A score orders spans by tally, then by smallness of value, which is its remainder by this. #}
  {%- set scale = 2 ** 32 %}
  {%- set ctes %}

{{ name }}_changes as (
    select {{ keys }}, {{ arrival }} as __f__time, {{ frame.value }} as item, 1 as delta
    from {{ events }}
    where {{ frame.value }} is not null
    {%- if expiry %}
    union all
    select {{ keys }}, {{ expiry }}, {{ frame.value }}, -1
    from {{ events }}
    where {{ frame.value }} is not null
    {%- endif %}
    union all
    select {{ keys }}, __f__time, null, 0
    from {{ plan.timeline }}
    {%- if plan.wanted %}
    where {{ plan.wanted }}
    {%- endif %}
),

{{ name }}_tallies as (
    select
        {{ keys }}, __f__time, item,
        dense_rank() over (partition by {{ keys }} order by __f__time) as moment,
        dense_rank() over (partition by {{ keys }} order by item desc nulls last) as smallness,
        cast(sum(sum(delta)) over (partition by {{ keys }}, item order by __f__time) as {{ dbt.type_bigint() }}) as tally
    from {{ name }}_changes
    group by {{ keys }}, __f__time, item
),

{{ name }}_spans as (
    select
        {{ keys }}, tally,
        tally * {{ scale }} + smallness as score,
        moment as opens,
        coalesce(
            lead(moment) over (partition by {{ keys }}, item order by __f__time),
            max(moment) over (partition by {{ keys }}) + 1
        ) as closes
    from {{ name }}_tallies
),

{{ name }}_sizes as (
    select cast(1 as {{ dbt.type_bigint() }}) as tile_size
    {%- for level in range(1, 31) %} union all select {{ 2 ** level }}{% endfor %}
),

{{ name }}_candidates as (
    select
        *,
        case
            when side = 1 then opens + mod(tile_size - mod(opens, tile_size), tile_size)
            else closes - mod(closes, tile_size) - tile_size
        end as tile
    from {{ name }}_spans
    join {{ name }}_sizes on tile_size <= closes - opens
    cross join (select 1 as side union all select 0) as sides
    where tally > 0
),

{{ name }}_tiles as (
    select {{ keys }}, tile_size, tile, max(score) as score
    from {{ name }}_candidates
    where tile >= opens and tile + tile_size <= closes and mod(tile, 2 * tile_size) = side * tile_size
    group by {{ keys }}, tile_size, tile
),

{{ name }}_covers as (
    select {{ keys }}, __f__time, tile_size, moment - mod(moment, tile_size) as tile
    from {{ name }}_tallies
    join (select distinct {{ keys }}, tile_size from {{ name }}_tiles) as used using ({{ keys }})
    where item is null
),

{#- The join is an outer one so that no planner makes it first, by the key alone. #}

{{ name }}_best as (
    select {{ keys }}, __f__time, mod(max(score), {{ scale }}) as smallness
    from {{ name }}_covers
    left join {{ name }}_tiles using ({{ keys }}, tile_size, tile)
    group by {{ keys }}, __f__time
),

{{ name }} as (
    select {{ keys }}, __f__time, item
    from {{ name }}_best
    join (select distinct {{ keys }}, smallness, item from {{ name }}_tallies) as ranked using ({{ keys }}, smallness)
),
  {%- endset %}
  {% do plan.lookups.update({name: ctes}) %}
  {% do return(name ~ '.item') %}
{% endmacro %}

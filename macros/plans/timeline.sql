{#
  The plan for any number of rows a key, as `ctes` and a `select` of the `columns` and the features: window functions
  over a timeline, in stages. Each kind of window has its own operations, made of those in timeline_columns.sql.
#}
{% macro timeline_plan(name, table, features, columns, events, ranges, probes, strict) %}
  {%- set folds = (ranges or probes) is not none %}
  {%- set plan = {
    'name': name,
    'moment': '__f__time',
    'event': '__f__event' if folds else none,
    'wanted': '__f__wanted' if folds else none,
    'folds': folds,
    'has_moving_frames': feature_store.has_moving_frames(),
    'timeline': name ~ '_timeline' if folds else events,
    'every_event': name ~ '_scope' if folds else events,
    'every_time': 'greatest(__f__time, __f__from)' if folds else '__f__time',
    'stages': {'mark': {}, 'pick': {}, 'place': {}, 'frame': {}, 'late': {}, 'folded': {}},
    'kept': [],
    'lookups': {}
  } %}
  {%- set slots = feature_store.aggregated_slots(plan, table, features, events, strict) %}
  {%- set keys, sources = table.key_columns | join(', '), [plan.timeline] %}

  {%- set ctes %}
{{- feature_store.folded_timeline(plan, table, features, events, ranges, probes) if folds }}
{%- for stage, added in plan.stages.items() if added and stage != 'folded' %}

{{ name }}_{{ stage }} as (
    select
        {{ feature_store.select_list(['*'] + feature_store.stage_columns(added)) }}
    from {{ sources[-1] }}
),
  {%- do sources.append(name ~ '_' ~ stage) %}
{%- endfor %}
{{- plan.lookups.values() | join }}
  {%- endset %}

  {%- set select %}
    select
        {{ feature_store.select_list(columns + slots) }}
    from {{ sources[-1] }}
    {%- if plan.stages.folded %}
    left join {{ name }}_folded using ({{ keys }})
    {%- endif %}
    {%- for lookup in plan.lookups %}
    left join {{ lookup }} using ({{ keys }}, __f__time)
    {%- endfor %}
    {%- if folds %}
    where __f__wanted
    {%- endif %}
  {%- endset %}
  {% do return({'ctes': ctes, 'select': select}) %}
{% endmacro %}

{#
  CTEs that end in a plan's timeline when only some moments are wanted. Events after a key's last wanted moment
  are dropped. Events too old for any window are folded into one row a key by a GROUP BY, which costs far less
  than sorting them; those that an operation asked to keep (a key's first event, say) stay.
#}
{% macro folded_timeline(plan, table, features, events, ranges, probes) %}
  {%- set name, keys = plan.name, table.key_columns | join(', ') %}
  {%- set values = feature_store.value_columns(table, feature_store.feature_inputs(features)) %}
  {%- set scope = name ~ '_scope' ~ (' left join {}_kept using ({}, __f__time)'.format(name, keys) if plan.kept else '') %}
  {%- set stays = '__f__time >= __f__from' ~ (' or kept is not null' if plan.kept else '') %}
{%- if probes %}

{{ name }}_ranges as (
    select {{ keys }}, min(__f__time) as __f__first, max(__f__time) as __f__last
    from {{ probes }}
    group by {{ keys }}
),
{%- endif %}

{#- An incremental run seldom changes most keys, so their events cost less to store than to find again. #}
{%- call feature_store.cte(name ~ '_scope', inlined=probes is not none) %}
    select
        {{ keys }}, {{ values | join(', ') }},
        1 as __f__event,
        __f__first,
        __f__first - {{ feature_store.widest_window(features) }} as __f__from
    from {{ events }}
    join {{ ranges or name ~ '_ranges' }} using ({{ keys }})
    {%- if probes %}
    where __f__time <= __f__last
    {%- endif %}
{%- endcall %}
{%- if plan.kept %}

{{ name }}_moments as (
    {%- for moment in plan.kept %}
    select {{ keys }}, {{ moment.function }}(__f__time) as __f__time
    from {{ name }}_scope
    where __f__time < __f__from and {{ moment.present }} is not null
    group by {{ ([keys] + moment.by) | join(', ') }}
    {%- if not loop.last %}
    union all
    {%- endif %}
    {%- endfor %}
),

{{ name }}_kept as (
    select {{ keys }}, __f__time, 1 as kept
    from {{ name }}_moments
    group by {{ keys }}, __f__time
),
{%- endif %}
{%- if plan.stages.folded %}

{{ name }}_folded as (
    select
        {{ feature_store.select_list([keys] + feature_store.stage_columns(plan.stages.folded)) }}
    from {{ scope }}
    where not ({{ stays }})
    group by {{ keys }}
),
{%- endif %}

{{ plan.timeline }} as (
    select {{ keys }}, {{ values | join(', ') }}, __f__event, {{ 'false' if probes else '__f__time >= __f__first' }} as __f__wanted
    from {{ scope }}
    where {{ stays }}
    {%- if probes %}
    union all
    select {{ keys }}, __f__time, {{ 'null, ' * values | length }}true
    from {{ probes }}
    {%- endif %}
),
{%- endmacro %}

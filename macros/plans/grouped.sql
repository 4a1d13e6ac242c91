{#
  The plan for keys with few probes, as `ctes` and a `select`. Each probe, whose time is `__f__probe`, is paired with
  its key's events up to then, and the pairs are grouped. A probe without events has one pair of nulls.
#}
{% macro grouped_plan(name, table, features, events, probes, strict) %}
  {%- set plan = {'moment': '__f__probe', 'event': '__f__time', 'stages': {'group': {}}, 'tallied': {}, 'operations': {
    'fold': feature_store.grouped_fold,
    'pick': feature_store.grouped_pick,
    'newest_time': feature_store.grouped_newest_time,
    'count_values': feature_store.grouped_count_values,
    'commonest_value': feature_store.grouped_commonest_value
  }} %}
  {%- set slots = feature_store.aggregated_slots(plan, table, features, events, strict) %}
  {%- set keys = table.key_columns | join(', ') %}
  {%- set probe = keys ~ ', __f__probe' %}

  {%- set ctes %}
{#- Making the pairs anew for each reader spares memory, but many copies of the join are slow to plan. #}
{%- call feature_store.cte(name ~ '_pairs', inlined=plan.tallied | length <= 4) %}
    select
        {{ feature_store.format_each('probes.{}', table.key_columns) | join(', ') }},
        probes.__f__time as __f__probe,
        {{ feature_store.format_each('events.{}', feature_store.value_columns(table, feature_store.feature_inputs(features))) | join(', ') }}
    from {{ probes }} as probes
    left join {{ events }} as events
        on {{ feature_store.equal_columns('probes', 'events', table.key_columns) }}
        and events.__f__time <= probes.__f__time
        {%- if not feature_store.lifetime_features(features) %}
        and events.__f__time >= probes.__f__time - {{ feature_store.widest_window(features) }}
        {%- endif %}
{%- endcall %}

{{ name }}_groups as (
    select
        {{ feature_store.select_list([probe] + feature_store.stage_columns(plan.stages.group)) }}
    from {{ name }}_pairs
    group by {{ probe }}
),
{%- for value, stage in plan.tallied.items() %}

{{ name }}_{{ stage.tallies }} as (
    select
        {{ feature_store.select_list([probe, value] + feature_store.stage_columns(plan.stages[stage.tallies])) }}
    from {{ name }}_pairs
    where {{ value }} is not null
    group by {{ probe }}, {{ value }}
),

{{ name }}_{{ stage.results }} as (
    select
        {{ feature_store.select_list([probe] + feature_store.stage_columns(plan.stages[stage.results])) }}
    from {{ name }}_{{ stage.tallies }}
    group by {{ probe }}
),
{%- endfor %}
  {%- endset %}

  {%- set select %}
    select
        {{ feature_store.select_list([keys, '__f__probe as __f__time'] + slots) }}
    from {{ name }}_groups
    {%- for stage in plan.tallied.values() %}
    left join {{ name }}_{{ stage.results }} using ({{ probe }})
    {%- endfor %}
  {%- endset %}
  {% do return({'ctes': ctes, 'select': select}) %}
{% endmacro %}

{% macro if_paired(frame, sql) %}
  {% do return(feature_store.if_in_window(frame, '__f__time', '__f__probe', sql)) %}
{% endmacro %}

{% macro grouped_fold(frame, function, argument) %}
  {% do return(feature_store.plan_column(frame, 'group', function, '{}({})'.format(function, feature_store.if_paired(frame, argument)))) %}
{% endmacro %}

{% macro grouped_pick(frame, end) %}
  {% set sql = 'first({} order by {}) filter (where {} is not null)'.format(
    frame.value, feature_store.event_order(frame, end), feature_store.if_paired(frame, frame.match)
  ) %}
  {% do return(feature_store.plan_column(frame, 'group', 'value', sql)) %}
{% endmacro %}

{% macro grouped_newest_time(frame) %}
  {% do return(feature_store.grouped_fold(frame, 'max', feature_store.if_matching(frame, '__f__time'))) %}
{% endmacro %}

{% macro grouped_count_values(frame) %}
  {% set tally, stage = feature_store.grouped_tally(frame) %}
  {% do return('coalesce({}, 0)'.format(feature_store.plan_column(frame, stage, 'nunique', 'count(nullif({}, 0))'.format(tally)))) %}
{% endmacro %}

{% macro grouped_commonest_value(frame) %}
  {% set tally, stage = feature_store.grouped_tally(frame) %}
  {% do return(feature_store.plan_column(frame, stage, 'mode', 'first(case when {0} > 0 then {1} end order by {0} desc, {1})'.format(tally, frame.value))) %}
{% endmacro %}

{#
  A column with each distinct value's tally in the window, which may be 0, and the stage that aggregates a probe's
  tallies. Unlike DISTINCT aggregates, an input's features share these.
#}
{% macro grouped_tally(frame) %}
  {% set number = frame.plan.tallied | length + 1 %}
  {% set stage = frame.plan.tallied.setdefault(frame.value, {'tallies': 'tallies_' ~ number, 'results': 'results_' ~ number}) %}
  {% do return([feature_store.plan_column(frame, stage.tallies, 'count', 'count({})'.format(feature_store.if_paired(frame, frame.value))), stage.results]) %}
{% endmacro %}

{#
  CTEs that end in `name`: the `slot` of each of `features`, evaluated over the CTE `events`, beside the key and
  `__f__time`. There is one row for each:

    - event, by default; the row keeps the event's id and inputs
    - event from its key's `__f__first` on, if `ranges` names a CTE of keys and that time
    - row of `probes`, if that names a CTE of distinct keys and times; `one_each` promises one a key

  With `strict`, each probe is one microsecond before the moment asked for.
#}
{% macro feature_values(name, table, features, events, ranges=none, probes=none, strict=false, one_each=false) %}
  {%- set keys = table.key_columns | join(', ') %}
  {%- set columns = table.key_columns + ['__f__time'] if probes else feature_store.row_columns(table, feature_store.feature_inputs(features)) %}
  {%- if not probes or not feature_store.has_ordered_aggregates() %}
    {%- set plans = [feature_store.timeline_plan(name, table, features, columns, events, ranges, probes, strict)] %}
  {%- elif one_each %}
    {%- set plans = [feature_store.grouped_plan(name, table, features, events, probes, strict)] %}
  {%- else %}
    {%- set plans = [
      feature_store.grouped_plan(name ~ '_few', table, features, events, name ~ '_few', strict),
      feature_store.timeline_plan(name ~ '_many', table, features, columns, events, none, name ~ '_many', strict)
    ] %}
    {#- A join repeats an event for each probe of its key. Up to this many, that costs less than sorting it. #}
    {%- set few = 16 %}

{{ name }}_counted as (
    select *, count(*) over (partition by {{ keys }}) as probes
    from {{ probes }}
),

{{ name }}_few as (
    select {{ keys }}, __f__time
    from {{ name }}_counted
    where probes <= {{ few }}
),

{{ name }}_many as (
    select {{ keys }}, __f__time
    from {{ name }}_counted
    where probes > {{ few }}
),
  {%- endif %}
{{- plans | map(attribute='ctes') | join }}
{{- feature_store.expression_values(name, features, columns, plans | map(attribute='select') | join('\n    union all')) }}
{%- endmacro %}

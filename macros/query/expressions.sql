{#
  CTEs that end in `name`: the select `aggregated`, of `row_columns` and the aggregations among `features`, with the
  slots of the expressions added. Expressions of one depth are computed together. They see the features that they name,
  numbers as doubles, and private columns.
#}
{% macro expression_values(name, features, row_columns, aggregated) %}
  {%- set columns = row_columns + features | selectattr('aggregation', 'defined') | map(attribute='slot') | list %}
  {%- set depths = features | selectattr('expression', 'defined') | groupby('depth') | list %}

{{ name }}{{ '_step_1' if depths }} as ({{ aggregated }}
),
{%- for depth, expressions in depths %}
  {%- set step = name ~ '_step_' ~ loop.index %}
  {%- set operands = {} %}
  {%- for feature in expressions %}
    {%- for used in feature.uses %}
      {%- do operands.update({used.name: feature_store.as_operand(used)}) %}
    {%- endfor %}
  {%- endfor %}

{{ step }}_operands as (
    select
        *
        {%- for operand, sql in operands.items() %},
        {{ sql }} as {{ operand }}
        {%- endfor %}
    from {{ step }}
),

{{ step }}_results as (
    select
        {{ columns | join(', ') }}
        {%- for feature in expressions %},
        {{ feature.expression.sql }} as {{ feature.slot }}
        {%- endfor %}
    from {{ step }}_operands
),
  {%- do columns.extend(expressions | map(attribute='slot')) %}

{{ name }}{{ '_step_' ~ (loop.index + 1) if not loop.last }} as (
    select
        {{ feature_store.select_list(feature_store.clean_columns(columns)) }}
    from {{ step }}_results
),
{%- endfor %}
{%- endmacro %}

{# A feature's slot as an expression sees it. #}
{% macro as_operand(feature) %}
  {% do return((feature_store.to_inexact if feature.kind and feature.kind.numeric else feature_store.widen_number)(feature.slot)) %}
{% endmacro %}

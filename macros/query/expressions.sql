{#
  CTEs that end in `name`: the union of the selects `aggregated`, with the slots of the expressions among `features` added.
  Expressions of one depth are computed together. They see the features that they name, numbers as doubles,
  and private columns.
#}
{% macro expression_values(name, features, carried, aggregated) %}
  {% set select, ctes, steps = feature_store.select_sql, [], [aggregated] %}
  {% set columns = carried + features | selectattr('aggregation', 'defined') | map(attribute='slot') | list %}
  {% for depth, expressions in features | selectattr('expression', 'defined') | groupby('depth') %}
    {% set step, operands, results = '{}_step_{}'.format(name, depth), {}, [] %}
    {% for feature in expressions %}
      {% for used in feature.uses %}
        {% set widen = feature_store.to_double if used.kind and used.kind.numeric else feature_store.widen_number %}
        {% do operands.update({used.name: widen(used.slot) ~ ' as ' ~ used.name}) %}
      {% endfor %}
      {% do results.append(feature.expression.sql ~ ' as ' ~ feature.slot) %}
    {% endfor %}
    {% do ctes.extend([
      feature_store.cte(step, steps[-1]),
      feature_store.cte(step ~ '_operands', select(['*'] + operands.values() | list, step)),
      feature_store.cte(step ~ '_results', select(columns + results, step ~ '_operands'))
    ]) %}
    {% do columns.extend(expressions | map(attribute='slot')) %}
    {% do steps.append(select(feature_store.clean_columns(columns), step ~ '_results')) %}
  {% endfor %}
  {% do return(ctes + [feature_store.cte(name, steps[-1])]) %}
{% endmacro %}

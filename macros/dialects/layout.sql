{# How compiled SQL is laid out. Text is never indented after the fact, which could change a user's literals. #}

{# One select of a CTE. Clauses that are none are left out. #}
{% macro select_sql(columns, source, clauses=[]) %}
  {% set lines = ['select\n        ' ~ columns | join(',\n        '), 'from ' ~ source] + clauses | select | list %}
  {% do return('    ' ~ lines | join('\n    ')) %}
{% endmacro %}

{# A CTE of one select, or of the union of a list. #}
{% macro cte(name, selects, inlined=false) %}
  {% set body = selects if selects is string else selects | join('\n    union all\n') %}
  {% do return(name ~ ' ' ~ (feature_store.as_inlined(body) if inlined else 'as (\n{}\n)'.format(body))) %}
{% endmacro %}

{# A whole query. It starts with `select`, so that it can follow the user's own CTEs. #}
{% macro query_sql(name, ctes, final) %}
  {% do feature_store.prepare_plan() %}
  {% do return('select * from (\n\nwith {}\n\n{}\n\n) as {}'.format(ctes | join(',\n\n'), final, name)) %}
{% endmacro %}

{# `template` filled in with each item, or with the items at each place of several lists. #}
{% macro format_each(template, items, others=none) %}
  {% set filled = [] %}
  {% for item in items %}
    {% do filled.append(template.format(item, others[loop.index0] if others else none)) %}
  {% endfor %}
  {% do return(filled) %}
{% endmacro %}

{% macro equal_columns(left, right, columns) %}
  {% do return(feature_store.format_each(left ~ '.{0} = ' ~ right ~ '.{0}', columns) | join(' and ')) %}
{% endmacro %}

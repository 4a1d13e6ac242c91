{#
  How compiled SQL is laid out. A macro that writes CTEs starts each after a blank line and ends each with a comma.
  Text is never indented or tidied after the fact, which could change a user's literals.
#}

{% macro select_list(columns) %}
  {% do return(columns | join(',\n        ')) %}
{% endmacro %}

{# A CTE around the calling block. An `inlined` one is computed anew for each reader, rather than stored. #}
{% macro cte(name, inlined) %}

{{ name }} {{ feature_store.as_inlined(caller()) if inlined else 'as (' ~ caller() ~ '\n)' }},
{%- endmacro %}

{# A whole query that ends in the calling block. It starts with `select`, so that it can follow the user's own CTEs. #}
{% macro query(name, ctes) %}
  {%- do feature_store.prepare_plan() -%}
select * from (

with {{ (ctes | trim)[:-1] }}
{{ caller() }}

) as {{ name }}
{%- endmacro %}

{# `template` filled in with each item, or with the items at each place of two lists. #}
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

{# A regular expression for any of `names`, given one for each. #}
{% macro any_pattern(patterns, names) %}
  {% set chosen = [] %}
  {% for name in names if name in patterns %}
    {% do chosen.append(patterns[name]) %}
  {% endfor %}
  {% do return(chosen | join('|')) %}
{% endmacro %}

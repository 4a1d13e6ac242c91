{# Names are kept as the user wrote them, quotes included, and compared without quotes or case. #}

{% macro bare_name(name) %}
  {% do return((name[1:-1].replace(name[0] * 2, name[0]) if name[0] in '"`' else name) | lower) %}
{% endmacro %}

{% macro bare_names(names) %}
  {% set bare = [] %}
  {% for name in names %}
    {% do bare.append(feature_store.bare_name(name)) %}
  {% endfor %}
  {% do return(bare) %}
{% endmacro %}

{% macro affix_name(name, prefix='', suffix='') %}
  {% do return(name[0] ~ prefix ~ name[1:-1] ~ suffix ~ name[-1] if name[0] in '"`' else prefix ~ name ~ suffix) %}
{% endmacro %}

{% macro is_name(text) %}
  {% do return(text is string and modules.re.fullmatch('[^\\W\\d][\\w$]*|"([^"]|"")+"|`([^`]|``)+`', text) is not none) %}
{% endmacro %}

{# A value as an error shows it: text in quotes. #}
{% macro shown(value) %}
  {% do return(([value] | string)[1:-1]) %}
{% endmacro %}

{% macro checked_name(place, key, name) %}
  {% if not feature_store.is_name(name) %}
    {% do feature_store.refuse(place, "`{}` takes a column name, not {}; put a name with spaces or symbols in the warehouse's quotes, as in '\"Unit Price\"'{}".format(key, feature_store.shown(name), ', and several in a list, as in [a, b]' if ',' in name | string)) %}
  {% elif key != 'name' and name | lower in 'case check column default end from group order select table to when where'.split() %}
    {% do feature_store.refuse(place, "`{}` is '{}', a reserved word; put it in the warehouse's quotes, as in '{}'".format(key, name, adapter.quote(name))) %}
  {% endif %}
  {% do return(name) %}
{% endmacro %}

{# A name, or a list of different names, as a list. #}
{% macro checked_names(place, key, value) %}
  {% set names = {} %}
  {% for name in feature_store.as_list(value) %}
    {% set bare = feature_store.bare_name(feature_store.checked_name(place, key, name)) %}
    {% if bare in names %}
      {% do feature_store.refuse(place, "`{}` lists '{}' twice; remove one".format(key, name)) %}
    {% endif %}
    {% do names.update({bare: name}) %}
  {% endfor %}
  {% do return(names.values() | list) %}
{% endmacro %}

{# `names`, less those among `others`. #}
{% macro names_except(names, others) %}
  {% set taken, kept = feature_store.bare_names(others), [] %}
  {% for name in names if feature_store.bare_name(name) not in taken %}
    {% do kept.append(name) %}
  {% endfor %}
  {% do return(kept) %}
{% endmacro %}

{# `outputs` is a list of (column name, the table that it comes from). #}
{% macro check_distinct_outputs(outputs) %}
  {% set seen = {} %}
  {% for name, origin in outputs %}
    {% set bare = feature_store.bare_name(name) %}
    {% if bare in seen %}
      {% do feature_store.refuse(model.name, "the column '{}' comes from both {} and {}; give a feature table a `prefix`, or drop the column from `columns`".format(name, seen[bare], origin)) %}
    {% endif %}
    {% do seen.update({bare: origin}) %}
  {% endfor %}
{% endmacro %}

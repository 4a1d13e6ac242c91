{#
  A history table's features, one for each window. All have `name`, `place` (for errors) and `slot`, the private
  column that holds the result. An expression has `expression`, a snippet, and `uses`, the features that it names.
  The others have `aggregation` (its name), `kind` (its entry in the registry), `where` and `column` (snippets or
  none), `parameters`, `window` (see windows/registry.sql), `value` and `match` (input columns or none) and `state`
  (a column stem).
#}
{% macro read_features(table_place, declared) %}
  {% if declared is string or declared is mapping or declared is not sequence or not declared %}
    {% do feature_store.refuse(table_place, '`features` takes a list of features, as in [{name: events, aggregation: count}]') %}
  {% endif %}
  {% set features = {} %}
  {% for given in declared %}
    {% set place = table_place ~ '.' ~ (given.name if given is mapping and given.get('name') else 'features[{}]'.format(loop.index0)) %}
    {% set kind = feature_store.find_aggregation(given.get('aggregation')) if given is mapping else none %}
    {% set own_keys = (kind.get('parameters', []) + feature_store.window_keys(given)) if kind else [] %}
    {% do feature_store.check_keys(place, given, ['name', 'aggregation', 'column', 'window', 'where', 'expression', 'description'] + own_keys) %}
    {% if given.get('name') is none %}
      {% do feature_store.refuse(place, 'a feature needs a `name`; add one') %}
    {% endif %}
    {% do feature_store.checked_name(place, 'name', given.name) %}
    {% set read = feature_store.read_expression(place, given) if 'expression' in given else feature_store.read_aggregation(place, given, kind) %}
    {% for feature in read %}
      {% set bare = feature_store.bare_name(feature.name) %}
      {% if bare in features or bare.startswith('__f__') %}
        {% do feature_store.refuse(place, "the name '{}' is already in use; rename the feature".format(feature.name)) %}
      {% elif features | length == 1000 %}
        {% do feature_store.refuse(table_place, 'there are more features than the limit of 1000 a table; split them among several tables') %}
      {% endif %}
      {% do features.update({bare: dict(feature, place=place, slot='__f__value_' ~ (features | length + 1))}) %}
    {% endfor %}
  {% endfor %}
  {% do return(feature_store.link_expressions(features)) %}
{% endmacro %}

{% macro read_expression(place, given) %}
  {% for key in ['aggregation', 'column', 'window', 'where'] if given.get(key) is not none %}
    {% do feature_store.refuse(place, 'an `expression` is computed from other features and takes no `{}`; remove one of the two'.format(key)) %}
  {% endfor %}
  {% do return([{'name': given.name, 'expression': feature_store.read_snippet(place, 'expression', given.expression)}]) %}
{% endmacro %}

{% macro read_aggregation(place, given, kind) %}
  {% set name = given.get('aggregation') %}
  {% if not kind %}
    {% set problem = 'add an `expression`, or an `aggregation`:' if name is none else "unknown aggregation '{}'; use".format(name) %}
    {% do feature_store.refuse(place, problem ~ ' one of ' ~ feature_store.aggregation_names() | join(', ')) %}
  {% endif %}
  {% set column = feature_store.read_snippet(place, 'column', given.column) if given.get('column') is not none else none %}
  {% set where = feature_store.read_snippet(place, 'where', given.where) if given.get('where') is not none else none %}
  {% if 'value' in kind.reads and not column %}
    {% do feature_store.refuse(place, '{} needs a `column`; add the column or SQL expression to aggregate'.format(name)) %}
  {% elif column and 'value' not in kind.reads %}
    {% do feature_store.refuse(place, '{} takes no `column`; remove it, or use where: "{} is not null"'.format(name, column.text)) %}
  {% endif %}

  {% set where_text, column_text = where.text if where else '', column.text if column else '' %}
  {% set identity, parameters = [name, where_text, column_text], {} %}
  {% for key in kind.get('parameters', []) | sort %}
    {% if given.get(key) is none %}
      {% do feature_store.refuse(place, '{} needs `{}`; add it'.format(name, key)) %}
    {% endif %}
    {% do parameters.update({key: given[key]}) %}
    {% do identity.append(key ~ '=' ~ given[key]) %}
  {% endfor %}
  {% set feature = {
    'aggregation': name, 'kind': kind, 'where': where, 'column': column, 'parameters': parameters,
    'value': '__f__in_' ~ local_md5(where_text ~ '\n' ~ column_text)[:8] if column else none,
    'match': '__f__in_' ~ local_md5(where_text ~ '\n')[:8] if where and 'match' in kind.reads else none,
    'state': '__f__state_' ~ local_md5(identity | join('\n'))[:8]
  } %}
  {% set window = given.get('window') %}
  {% if window == [] %}
    {% do feature_store.refuse(place, '`window` is an empty list; list windows, or leave it out for the lifetime') %}
  {% endif %}
  {% set features = [] %}
  {% for text in feature_store.as_list(window) %}
    {% set output = given.name if window is none or window is string else feature_store.affix_name(given.name, '', '_' ~ text) %}
    {% do features.append(dict(feature, name=output, window=feature_store.read_window(place, given, text))) %}
  {% endfor %}
  {% do return(features) %}
{% endmacro %}

{# Finds what each expression `uses`, and its `depth`: one more than that of the deepest feature it names. #}
{% macro link_expressions(features) %}
  {% for feature in features.values() if 'expression' in feature %}
    {% set uses = [] %}
    {% for name in feature.expression.names %}
      {% set used = features.get(feature_store.bare_name(name)) %}
      {% if used and ('expression' not in used or 'depth' in used) %}
        {% do uses.append(used) %}
      {% elif used %}
        {% do feature_store.refuse(feature.place, "it names the expression '{}', which is not declared before it; move that one up".format(name)) %}
      {% elif feature.expression.certain %}
        {% do feature_store.refuse(feature.place, "'{}' is not a feature of this table; use one of {}".format(name, features.values() | map(attribute='name') | reject('eq', feature.name) | join(', '))) %}
      {% endif %}
    {% endfor %}
    {% do feature.update({'uses': uses, 'depth': 1 + (uses | map(attribute='depth', default=0) | list + [0]) | max}) %}
  {% endfor %}
  {% do return(features.values() | list) %}
{% endmacro %}

{# The input columns that `features` read, each with its SQL over a row of events. #}
{% macro feature_inputs(features) %}
  {% set inputs = {} %}
  {% for feature in features if 'aggregation' in feature %}
    {% for name, sql in [(feature.value, feature.column and feature.column.sql), (feature.match, '1')] if name %}
      {% do inputs.update({name: 'case when {} then {} end'.format(feature.where.sql, sql) if feature.where else sql}) %}
    {% endfor %}
  {% endfor %}
  {% do return(inputs) %}
{% endmacro %}

{# `chosen`, and the features that their expressions need, in the order declared. #}
{% macro needed_features(features, chosen) %}
  {% set slots = chosen | map(attribute='slot') | list %}
  {% for feature in features | reverse if 'expression' in feature %}
    {% if feature.slot in slots %}
      {% do slots.extend(feature.uses | map(attribute='slot')) %}
    {% endif %}
  {% endfor %}
  {% do return(features | selectattr('slot', 'in', slots) | list) %}
{% endmacro %}

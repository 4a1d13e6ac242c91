{# Nothing may build that the client could not serve with the same value, so features' inputs have to be of types that it knows. #}

{# The families of types (see `has_type`) that have an order which SQL and Python agree on. #}
{% macro ordered_types() %}
  {% do return(['boolean', 'integer', 'decimal', 'float', 'text', 'uuid', 'date', 'timestamp', 'interval']) %}
{% endmacro %}

{% macro number_types() %}
  {% do return(['boolean', 'integer', 'decimal', 'float']) %}
{% endmacro %}

{% macro summable_types() %}
  {% do return(feature_store.number_types() + (['interval'] if feature_store.sums_intervals() else [])) %}
{% endmacro %}

{#
  What could be wrong with a history table's inputs: a mapping from conditions over the CTEs of `source_rows` to a
  `place` and a `problem`. `known` has the parent's columns, or is none.
#}
{% macro input_faults(table, known) %}
  {% set faults, seen = {}, {} %}
  {% for feature in table.features if 'aggregation' in feature and feature.state not in seen %}
    {% do seen.update({feature.state: true}) %}
    {% for name in feature_store.ordered_names(feature, known) %}
      {% do faults.setdefault(feature_store.has_type(feature_store.null_like(name, '__f__parent'), ['enum']), {
        'place': feature.place,
        'problem': "'{0}' is an enum, whose order Python does not know; use its place in that order as a number, or `cast({0} as text)` for the order of the alphabet".format(name)
      }) %}
    {% endfor %}
    {% for name in feature_store.computed_names(table, feature) if not known and feature_store.zoned_type() %}
      {% do faults.setdefault(feature_store.has_type(feature_store.null_like(name, '__f__parent'), ['zoned']), {
        'place': feature.place,
        'problem': "'{}' has a time zone, and an ephemeral model's cannot be made UTC; make the parent a view".format(name)
      }) %}
    {% endfor %}
    {% if feature.kind.takes %}
      {% do faults.setdefault('not ' ~ feature_store.has_type(feature_store.null_like(feature.column.sql, '__f__source'), feature.kind.takes), {
        'place': feature.place,
        'problem': '{} cannot take the type of its `column`; cast that to one of {}'.format(feature.aggregation, feature.kind.takes | join(', '))
      }) %}
    {% endif %}
  {% endfor %}
  {% do return(faults) %}
{% endmacro %}

{# The columns whose order a feature may depend on: all that it compares or ranks, unless cast or only tested for equality. #}
{% macro ordered_names(feature, known) %}
  {% set names = [] %}
  {% for snippet, is_ranked in [(feature.where, false), (feature.column, not feature.kind.numeric)] if snippet %}
    {% set code = modules.re.sub("'[^']*'|->>?|=>", "''", snippet.text | lower).replace('<>', '!=') %}
    {% for name in snippet.names if is_ranked or modules.re.search('[<>]|\\b(between|greatest|least)\\b', code) %}
      {% set word = '(?<!\\w)' ~ modules.re.escape(name | lower) ~ '(?!\\w)' %}
      {% set unordered = word ~ '\\s*(::|!?=|(as|is|when|(not\\s+)?(in|i?like))\\b)|(?<![<>])=\\s*' ~ word %}
      {% set is_column = feature_store.bare_name(name) in known if known else snippet.certain %}
      {% if is_column and modules.re.search(word, modules.re.sub(unordered, '', code)) %}
        {% do names.append(name) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}

{# The columns that a feature's SQL computes with, less the table's timestamp. #}
{% macro computed_names(table, feature) %}
  {% set names = [] %}
  {% for snippet in [feature.where, feature.column] if snippet and snippet.certain and not feature_store.is_name(snippet.text) %}
    {% do names.extend(snippet.names) %}
  {% endfor %}
  {% do return(feature_store.names_except(names, [table.timestamp_column])) %}
{% endmacro %}

{# Asks the warehouse about a parent that is built. #}
{% macro check_input_types(table, relation, known) %}
  {% set faults = feature_store.input_faults(table, known) %}
  {% if faults %}
    {% set sql %}
      {% call feature_store.query('__f__types', feature_store.source_rows(table, feature_store.whole_relation(relation))) %}
    select case {% for condition in faults %}when {{ condition }} then {{ loop.index }} {% endfor %}else 0 end as fault
      {% endcall %}
    {% endset %}
    {% set number = run_query(sql).rows[0][0] | int %}
    {% for fault in faults.values() if number %}
      {% do feature_store.refuse(fault.place, fault.problem) if loop.index == number %}
    {% endfor %}
  {% endif %}
{% endmacro %}

{# An ephemeral parent cannot be asked, so its query checks for itself. This is the condition that does, or none. #}
{% macro input_guard(table) %}
  {% set parent = graph.get('nodes', {}).get(table.node.parent) %}
  {% set faults = feature_store.input_faults(table, none) if parent and parent.config.materialized == 'ephemeral' else {} %}
  {% set message -%}
        case
            {%- for condition, fault in faults.items() %}
            when {{ condition }} then {{ feature_store.text_literal(fault.place ~ ': ' ~ fault.problem) }}
            {%- endfor %}
        end
  {%- endset %}
  {% do return(feature_store.fail_with(message) if faults else none) %}
{% endmacro %}

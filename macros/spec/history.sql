{# The history table that the model being compiled declares. #}
{% macro read_own_history() %}
  {% set node = feature_store.own_node() %}
  {% if model.config.get('materialized') == 'incremental' %}
    {% do feature_store.refuse_aloud(node.name, "dbt's incremental and microbatch runs would repeat rows or cut windows short; use `materialized: feature_history`") %}
  {% endif %}
  {% set table = feature_store.read_table(node) %}
  {% if not table.features %}
    {% do feature_store.refuse(node.name, '`features` is missing; declare them under config.meta.feature_store') %}
  {% endif %}
  {% do return(table) %}
{% endmacro %}

{# Checks that `relation` can be a history table's events. #}
{% macro check_events(table, relation) %}
  {% if not feature_store.is_relation(relation) %}
    {% do feature_store.refuse(table.place, "windowed_aggregate takes a ref or a source, as in windowed_aggregate(ref('events')), so that no logic hides from Python; move the SQL into a model of its own") %}
  {% endif %}
  {% set events = feature_store.find_node(relation) %}
  {% if events.id != table.node.parent %}
    {% do feature_store.refuse(table.place, "its events cannot be told from its other parents; write the ref or source in the call itself, as in windowed_aggregate(ref('events'))") %}
  {% endif %}
  {% set known = feature_store.known_columns(relation, events) %}
  {% do feature_store.check_known(table.place, feature_store.identity_columns(table), events.name, known) %}
  {% do feature_store.check_times(table, events.name, known) %}
  {% for feature in table.features if known %}
    {% for snippet in [feature.where, feature.column] if snippet and snippet.certain %}
      {% do feature_store.check_known(feature.place, snippet.names, events.name, known) %}
    {% endfor %}
  {% endfor %}
  {% if known %}
    {% do feature_store.check_comparable(table.place, relation, feature_store.named_columns(table)) %}
    {% do feature_store.check_input_types(table, relation, known) %}
  {% endif %}
{% endmacro %}

{# The columns of its events that a history table names. #}
{% macro named_columns(table) %}
  {% set names = feature_store.identity_columns(table) %}
  {% for feature in table.features %}
    {% for snippet in [feature.where, feature.column] if snippet %}
      {% do names.extend(snippet.names) %}
    {% endfor %}
  {% endfor %}
  {% set spellings = {} %}
  {% for name in names %}
    {% do spellings.setdefault(feature_store.bare_name(name), name) %}
  {% endfor %}
  {% do return(spellings.values() | list) %}
{% endmacro %}

{# Its timestamp, then the other columns that it names and that have a time zone. An ephemeral parent does not tell. #}
{% macro zoned_columns(table) %}
  {% set zoned, type = [table.timestamp_column], feature_store.zoned_type() %}
  {% set others = feature_store.names_except(feature_store.named_columns(table), feature_store.identity_columns(table)) %}
  {% set parent = feature_store.parent_nodes({'depends_on': {'nodes': [table.node.parent]}}) %}
  {% if type and others and parent and parent[0].config.get('materialized') != 'ephemeral' %}
    {% set types = feature_store.stored_types(feature_store.node_relation(table.node.parent)) %}
    {% for name in others if types.get(feature_store.bare_name(name)) == type %}
      {% do zoned.append(name) %}
    {% endfor %}
  {% endif %}
  {% do return(zoned) %}
{% endmacro %}

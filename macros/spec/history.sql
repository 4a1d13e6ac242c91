{# The history table that the model being compiled declares, with its events as `relation`. #}
{% macro read_own_history(relation) %}
  {% set node = feature_store.own_node() %}
  {% if not feature_store.is_relation(relation) %}
    {% do feature_store.refuse(node.name, "windowed_aggregate takes a ref or a source, as in windowed_aggregate(ref('events')), so that no logic hides from Python; move the SQL into a model of its own") %}
  {% elif model.config.get('materialized') == 'incremental' %}
    {% do feature_store.refuse(node.name, "dbt's incremental and microbatch runs would repeat rows or cut windows short; use `materialized: feature_history`") %}
  {% endif %}
  {% set table = feature_store.read_table(node) %}
  {% if not table.features %}
    {% do feature_store.refuse(node.name, '`features` is missing; declare them under config.meta.feature_store') %}
  {% endif %}

  {% set events = feature_store.find_node(relation) %}
  {% if events.id != node.parent %}
    {% do feature_store.refuse(node.name, "its events cannot be told from its other parents; write the ref or source in the call itself, as in windowed_aggregate(ref('events'))") %}
  {% endif %}
  {% set known = feature_store.known_columns(relation, events) %}
  {% set names = feature_store.identity_columns(table) %}
  {% do feature_store.check_known(node.name, names, events.name, known) %}
  {% for feature in table.features if 'aggregation' in feature %}
    {% for snippet in [feature.where, feature.column] if snippet %}
      {% do feature_store.check_known(feature.place, snippet.names if snippet.certain else [], events.name, known) %}
      {% do names.extend(snippet.names) %}
    {% endfor %}
  {% endfor %}
  {% do return(dict(table, relation=feature_store.whole_relation(relation), named_columns=names | unique | list)) %}
{% endmacro %}

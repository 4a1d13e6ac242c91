{% macro latest_timestamp(feature, as_of=none) %}
  {% set argument = feature_store.without_keys(feature, ['table']) if feature is mapping and not feature_store.is_relation(feature) else none %}
  {% if not execute %}
    {% if as_of is none and argument is not none %}
      {% do feature_store.record_latest_call(argument) %}
    {% endif %}
    {% do return('') %}
  {% endif %}

  {% set table = feature_store.read_latest_table(feature) %}
  {% if as_of is not none %}
    {% do return(feature_store.latest_query(table, feature_store.read_as_of(as_of), none)) %}
  {% endif %}
  {% set definition = [table.node.id, table.node.parent if table.features else none, table.definition, argument] %}
  {% do return(feature_store.latest_query(table, none, '__f__definition_2_' ~ feature_store.fingerprint(definition))) %}
{% endmacro %}

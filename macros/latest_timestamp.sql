{% macro latest_timestamp(feature, as_of=none) %}
  {% if not execute %}
    {% if as_of is none and feature is mapping and not feature_store.is_relation(feature) %}
      {% do feature_store.record_latest_call(feature_store.without_keys(feature, ['table'])) %}
    {% endif %}
    {% do return('') %}
  {% endif %}
  {% do feature_store.check_argument('feature', feature) %}
  {% do return(adapter.dispatch('latest_timestamp', 'feature_store')(feature, as_of)) %}
{% endmacro %}

{% macro default__latest_timestamp(feature, as_of=none) %}
  {% set table = feature_store.read_latest_table(feature) %}
  {% if as_of is not none %}
    {% do return(feature_store.latest_query(table, feature_store.read_as_of(as_of), none)) %}
  {% endif %}
  {% set definition = [table.node.id, table.node.parent if table.features else none, table.definition, feature_store.without_keys(feature, ['table'])] %}
  {% do return(feature_store.latest_query(table, none, '__f__definition_2_' ~ feature_store.fingerprint(definition))) %}
{% endmacro %}

{% macro windowed_aggregate(relation) %}
  {# While dbt parses there is no meta, and the caller's ref is all that it needs. #}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% set table = feature_store.read_own_history() %}
  {% do feature_store.check_events(table, relation) %}
  {% do return(adapter.dispatch('windowed_aggregate', 'feature_store')(relation)) %}
{% endmacro %}

{% macro default__windowed_aggregate(relation) %}
  {% do return(feature_store.history_query(feature_store.read_own_history(), feature_store.whole_relation(relation))) %}
{% endmacro %}

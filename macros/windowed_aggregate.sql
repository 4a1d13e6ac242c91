{% macro windowed_aggregate(relation) %}
  {# While dbt parses there is no meta, and the caller's ref is all that it needs. #}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% set table = feature_store.read_own_history() %}
  {% do feature_store.check_events(table, relation) %}
  {% do return(feature_store.history_query(table, feature_store.whole_relation(relation))) %}
{% endmacro %}

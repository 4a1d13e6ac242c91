{% macro windowed_aggregate(relation) %}
  {# While dbt parses there is no meta, and the caller's ref is all that it needs. #}
  {% do return(feature_store.history_query(feature_store.read_own_history(relation)) if execute else '') %}
{% endmacro %}

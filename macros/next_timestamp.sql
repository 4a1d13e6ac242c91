{% macro next_timestamp(entity_column, timestamp_column) %}
  {% set keys = feature_store.as_list(entity_column) | join(', ') %}
  {% do return('lead({0}) over (partition by {1} order by {0} nulls last)'.format(timestamp_column, keys)) %}
{% endmacro %}

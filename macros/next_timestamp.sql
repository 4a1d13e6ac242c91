{% macro next_timestamp(entity_column, timestamp_column) %}
  {% if execute and not entity_column %}
    {% do feature_store.refuse(model.name, "next_timestamp got no key; give a column, as in 'user_id', or a list of them") %}
  {% endif %}
  {% do return(adapter.dispatch('next_timestamp', 'feature_store')(entity_column, timestamp_column)) %}
{% endmacro %}

{% macro default__next_timestamp(entity_column, timestamp_column) -%}
    lead({{ timestamp_column }}) over (partition by {{ feature_store.as_list(entity_column) | join(', ') }} order by {{ timestamp_column }} nulls last)
{%- endmacro %}

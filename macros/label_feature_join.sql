{% macro label_feature_join(label_entity_column, label_timestamp_column, feature_entity_column, feature_timestamp_column, feature_next_timestamp_column) %}
  {% set label_keys, feature_keys = feature_store.as_list(label_entity_column), feature_store.as_list(feature_entity_column) %}
  {% if execute and label_keys | length != feature_keys | length %}
    {% do feature_store.refuse(model.name, 'label_feature_join got the keys {} and {}; give as many on each side'.format(label_keys, feature_keys)) %}
  {% endif %}
  {% do return(adapter.dispatch('label_feature_join', 'feature_store')(
    label_entity_column, label_timestamp_column, feature_entity_column, feature_timestamp_column, feature_next_timestamp_column
  )) %}
{% endmacro %}

{% macro default__label_feature_join(label_entity_column, label_timestamp_column, feature_entity_column, feature_timestamp_column, feature_next_timestamp_column) %}
  {#- Compared as they are, a zoned and a naive timestamp would be read in the connection's zone. #}
  {%- set next_time = feature_store.to_micros(feature_next_timestamp_column) %}
  {%- set label_time = feature_store.floor_if_date(feature_timestamp_column, feature_store.to_micros(label_timestamp_column)) -%}
    (
        {%- for label_key, feature_key in zip(feature_store.as_list(label_entity_column), feature_store.as_list(feature_entity_column)) %}
        {{ feature_store.equal_keys('(' ~ label_key ~ ')', '(' ~ feature_key ~ ')') }} and
        {%- endfor %}
        {{ feature_store.to_micros(feature_timestamp_column) }} < {{ label_time }}
        and ({{ next_time }} is null or {{ label_time }} <= {{ next_time }})
    )
{%- endmacro %}

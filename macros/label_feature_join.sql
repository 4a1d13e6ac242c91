{% macro label_feature_join(label_entity_column, label_timestamp_column, feature_entity_column, feature_timestamp_column, feature_next_timestamp_column) %}
  {% set label_keys, feature_keys = feature_store.as_list(label_entity_column), feature_store.as_list(feature_entity_column) %}
  {% if execute and label_keys | length != feature_keys | length %}
    {% do feature_store.refuse(model.name, 'label_feature_join got the keys {} and {}; give as many on each side'.format(label_keys, feature_keys)) %}
  {% endif %}
  {# Compared as they are, a zoned and a naive timestamp would be read in the connection's zone. #}
  {% set label_time = feature_store.to_micros(label_timestamp_column) %}
  {% set conditions = feature_store.format_each('({}) = ({})', label_keys, feature_keys) + [
    '{} < {}'.format(feature_store.to_micros(feature_timestamp_column), label_time),
    '(({}) is null or {} <= {})'.format(feature_next_timestamp_column, label_time, feature_store.to_micros(feature_next_timestamp_column))
  ] %}
  {% do return('(' ~ conditions | join(' and ') ~ ')') %}
{% endmacro %}

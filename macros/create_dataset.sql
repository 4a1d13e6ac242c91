{% macro create_dataset(label, features) %}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% if features is mapping or features is string or features is not sequence %}
    {% do feature_store.refuse(model.name, "`features` takes a list of dicts, as in [{'table': ref('user_features')}]") %}
  {% endif %}
  {% do feature_store.check_argument('label', label) %}
  {% for feature in features %}
    {% do feature_store.check_argument('features[{}]'.format(loop.index0), feature) %}
  {% endfor %}
  {% do return(adapter.dispatch('create_dataset', 'feature_store')(label, features)) %}
{% endmacro %}

{% macro default__create_dataset(label, features) %}
  {% set label = feature_store.read_label(label) %}
  {% set own = label.entity_columns + [label.timestamp_column] %}
  {% set label_columns = feature_store.names_except(label.columns, own) + own %}

  {% set tables, outputs = [], [] %}
  {% for feature in features %}
    {% set table = feature_store.read_joined_table('features[{}]'.format(loop.index0), feature, label) %}
    {% do tables.append(table) %}
    {% do outputs.extend(zip(table.outputs, [table.name] * table.outputs | length)) %}
  {% endfor %}
  {% do outputs.extend(zip(label_columns, ['the label ' ~ label.name] * label_columns | length)) %}
  {% do feature_store.check_distinct_outputs(outputs) %}
  {% do return(feature_store.dataset_query(label, tables, label_columns)) %}
{% endmacro %}

{# What training sets and latest models do alike with either kind of feature table. #}

{# CTEs that end in `name`: the table's rows, with all that `features` need if it is a history table. #}
{% macro table_rows(name, table, features) %}
  {% if table.features %}
    {% do return(feature_store.stored_events(name, table, table.relation, feature_store.needed_features(table.features, features))) %}
  {% endif %}
  {% do return(feature_store.first_attempts(name, table, feature_store.plain_source(table), feature_store.plain_inputs(table))) %}
{% endmacro %}

{# CTEs that end in `name`: the table's values at each probe. `one_each` promises one probe a key. #}
{% macro table_values(name, table, rows, probes, strict=false, one_each=false) %}
  {% if table.features %}
    {% set features = feature_store.needed_features(table.features, table.chosen) %}
    {% do return(feature_store.feature_values(name, table, features, rows, probes=probes, strict=strict, one_each=one_each)) %}
  {% endif %}
  {% do return(feature_store.plain_values(name, table, rows, probes, strict)) %}
{% endmacro %}

{# The column of those values that holds each of the table's `outputs`. #}
{% macro output_slots(table) %}
  {% do return(dict(zip(table.outputs, table.chosen | map(attribute='slot') if table.features else feature_store.plain_inputs(table)))) %}
{% endmacro %}

{# What training sets and latest models do alike with either kind of feature table. #}

{# CTEs that end in `name`: the table's rows, with all that `features` need if it is a history table. #}
{% macro table_rows(name, table, features) %}
  {% if table.features %}
    {% do return(feature_store.stored_events(name, table, table.relation, feature_store.needed_features(table.features, features))) %}
  {% endif %}
  {% do return(feature_store.first_attempts(name, table, table.relation, feature_store.plain_inputs(table))) %}
{% endmacro %}

{# The table's listed columns at each probe: `ctes` that end in `name`, and the `columns` to select from it. #}
{% macro table_values(name, table, rows, probes, strict=false, lone=false) %}
  {% if table.features %}
    {% set features = feature_store.needed_features(table.features, table.chosen) %}
    {% set ctes = feature_store.window_values(name, table, features, rows, probes=probes, strict=strict, lone=lone) %}
    {% set slots = table.chosen | map(attribute='slot') %}
  {% else %}
    {% set ctes = feature_store.plain_values(name, table, rows, probes, strict) %}
    {% set slots = feature_store.plain_inputs(table) %}
  {% endif %}
  {% do return({'ctes': ctes, 'columns': feature_store.format_each(name ~ '.{} as {}', slots, table.outputs)}) %}
{% endmacro %}

{% macro is_relation(value) %}
  {% do return(value is not string and value.is_cte is defined) %}
{% endmacro %}

{# Microbatch and --sample filter a relation by event time, which would cut windows short. #}
{% macro whole_relation(relation) %}
  {% do return(relation if relation is string else relation.replace(event_time_filter=none)) %}
{% endmacro %}

{# A relation's column types by bare name; empty if it is a CTE or is not built. #}
{% macro stored_types(relation) %}
  {% if relation is string or relation.is_cte or not adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
    {% do return({}) %}
  {% endif %}
  {% set columns = adapter.get_columns_in_relation(relation.replace(limit=none, event_time_filter=none)) %}
  {% do return(dict(zip(columns | map(attribute='name') | map('lower'), columns | map(attribute='dtype')))) %}
{% endmacro %}

{# The same, or none if no error should rest on them: a parent is only sure to be up to date while dbt builds. #}
{% macro known_columns(relation, node) %}
  {% set current = flags.WHICH in ['run', 'build', 'retry'] or node.is_source %}
  {% do return((current and feature_store.stored_types(relation)) or none) %}
{% endmacro %}

{# Warehouses cast text in ways of their own: some drop an offset, and some read a naive time in the session's zone. #}
{% macro check_times(table, table_name, known) %}
  {% for name in [table.timestamp_column, table.created_column, table.valid_to_column] if name and known %}
    {% if modules.re.match('(?i)(var)?char|text|string', known.get(feature_store.bare_name(name), '')) %}
      {% do feature_store.refuse(table.place, "'{}' is text in {}; cast it in a model upstream, or in a seed's `column_types`: to a timestamp with time zone if it has offsets, else to one without, which is read as UTC".format(name, table_name)) %}
    {% endif %}
  {% endfor %}
{% endmacro %}

{% macro check_known(place, names, table_name, known) %}
  {% for name in (names if known else []) if feature_store.bare_name(name) not in known %}
    {# Some adapters list a struct's fields in place of the struct. #}
    {% if ('\n' ~ feature_store.bare_name(name) ~ '.') not in '\n' ~ known | join('\n') %}
      {% set choices = [] %}
      {% for choice in known %}
        {% do choices.append(choice if feature_store.is_name(choice) else adapter.quote(choice)) %}
      {% endfor %}
      {% do feature_store.refuse(place, "{} has no column '{}'; use one of {}".format(table_name, name, choices | join(', '))) %}
    {% endif %}
  {% endfor %}
{% endmacro %}

{# Checks that the warehouse can compare the columns `names` by code point. #}
{% macro check_comparable(place, relation, names) %}
  {% set whole = relation.replace(limit=none, event_time_filter=none) %}
  {% for name in feature_store.uncleanable_columns(whole, feature_store.bare_names(names)) %}
    {% do feature_store.refuse(place, "'{}' has a collation, so it would not compare by code point as it does in Python; cast it to plain text in a model upstream".format(name)) %}
  {% endfor %}
{% endmacro %}

{# Checks that a table given as an argument is up to date and has the columns `names`. #}
{% macro check_columns(table, names) %}
  {% set known = table.types %}
  {% if known and table.features and table.stamp not in known %}
    {% do feature_store.refuse(table.place, 'it was built from older definitions, or not by windowed_aggregate; run `dbt run --select {}` first'.format(table.name)) %}
  {% endif %}
  {% do feature_store.check_known(model.name, names, table.name, known) %}
  {% do feature_store.check_times(table, table.name, known) %}
  {% if known and not table.features %}
    {% do feature_store.check_comparable(table.place, table.relation, table.entity_columns) %}
  {% endif %}
{% endmacro %}

{# A query's names and types, in order, but for partition columns, which a table may move to its end. #}
{% macro column_types(sql) %}
  {% set types, partitions = [], config.get('partition_by') or [] %}
  {% for column in get_column_schema_from_query(sql, config.get('sql_header')) %}
    {% do types.append((column.name, column.data_type)) %}
  {% endfor %}
  {% do return(types | rejectattr('0', 'in', partitions) | list + types | selectattr('0', 'in', partitions) | sort) %}
{% endmacro %}

{# How the tests read tables and report rows. They share only primitives with the plans that they check. #}

{# CTEs that end in `name`, with a comma: `relation` as `columns`, a mapping from new names to SQL, all clean. #}
{% macro renamed_rows(name, relation, columns) %}
{{ name }}_all as (select * from {{ relation }}),
{{ name }}_renamed as (
    select {{ feature_store.format_each('{} as {}', columns.values() | list, columns | list) | join(', ') }}
    from {{ name }}_all
),
{{ name }} as (select {{ feature_store.clean_columns(columns | list) | join(', ') }} from {{ name }}_renamed),
{% endmacro %}

{# The same for every row that a feature table comes from: its keys, time, id, creation, end, inputs and `extra`. #}
{% macro received_rows(name, table, extra={}) %}
  {% set relation = feature_store.origin_relation(table) %}
  {% set columns = dict(
    zip(table.key_columns, table.table_keys or table.entity_columns),
    __f__time=feature_store.to_micros(table.timestamp_column),
    __f__id=table.event_id_column or 'cast(null as integer)',
    __f__created=feature_store.to_micros(table.created_column or table.timestamp_column),
    __f__valid_to=table.valid_to or 'cast(null as {})'.format(dbt.type_bigint()),
    **extra
  ) %}
  {% if not table.features %}
    {% do return(feature_store.renamed_rows(name, feature_store.plain_source(table), columns)) %}
  {% endif %}
  {% set names = feature_store.named_columns(table) %}
  {% set names = names + feature_store.names_except(extra.values(), names) %}
{{ name }}_events as (select * from {{ relation }}),
{{ name }}_clean as (select {{ feature_store.clean_columns(names) | join(', ') }} from {{ name }}_events),
{{ name }}_utc as (select {{ feature_store.utc_columns(names, feature_store.zoned_columns(table)) | join(', ') }} from {{ name }}_clean),
{{ feature_store.renamed_rows(name, name ~ '_utc', dict(columns, **feature_store.feature_inputs(table.features))) }}
{% endmacro %}

{# The same for the rows that count: they have a key and a time, and are not retries. #}
{% macro counted_rows(name, table, extra={}) %}
  {% set contents = feature_store.feature_inputs(table.features) if table.features else extra %}
{{ feature_store.received_rows(name ~ '_received', table, extra) }}
{{ name }}_attempts as (
    select *, {% if table.event_id_column -%}
        row_number() over (
            partition by {{ table.key_columns | join(', ') }}, __f__id
            order by {{ feature_store.format_each('{} nulls first', ['__f__time', '__f__created', '__f__valid_to'] + contents | list) | join(', ') }}
        ){% else %}1{% endif %} as attempt
    from {{ name }}_received
    where not ({{ feature_store.any_null(table.key_columns + ['__f__time']) }})
),
{{ name }} as (select * from {{ name }}_attempts where __f__id is null or attempt = 1),
{% endmacro %}

{% macro any_null(columns) %}
  {% do return(feature_store.format_each('{} is null', columns) | join(' or ')) %}
{% endmacro %}

{# A key as one text, to report or to hash; never to match. #}
{% macro key_text(keys) %}
  {% set parts = [] %}
  {% for key in keys %}
    {% do parts.extend(["', '", "coalesce({}, 'null')".format(feature_store.as_text(key))]) %}
  {% endfor %}
  {% do return(dbt.concat(parts[1:]) | trim) %}
{% endmacro %}

{% macro text_literal(text) %}
  {% do return(feature_store.as_text("'" ~ dbt.escape_single_quotes(text) | trim ~ "'")) %}
{% endmacro %}

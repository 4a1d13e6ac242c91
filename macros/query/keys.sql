{#
  SQL for a label's key and for a feature table's, in forms that are equal just if the first converts to the second
  without loss. Left to the warehouse, '007' would match 7, and 'guest' would be an error. The `types` are values of
  the two types, and `alike` promises that they need no conversion.
#}
{% macro matched_keys(label_key, table_key, label_type, table_type, alike) %}
  {% set types = [label_type, table_type] %}
  {% do return([
    feature_store.unless_alike(label_key, feature_store.key_as_text(label_key, label_type, table_type), types, alike),
    feature_store.unless_alike(table_key, feature_store.key_as_text(table_key, table_type, table_type), types, alike)
  ]) %}
{% endmacro %}

{# A feature table of a training set, with `label_keys` and `table_keys` in such forms. #}
{% macro with_matched_keys(table, labels, label_types) %}
  {% set label_keys, table_keys = [], [] %}
  {% for label_key, table_key in zip(table.label_columns, table.entity_columns) %}
    {% set label_form, table_form = feature_store.matched_keys(
      label_key, table_key, feature_store.null_like(label_key, labels), feature_store.null_like(table_key, table.relation),
      feature_store.are_alike((label_types or {}).get(feature_store.bare_name(label_key)), (table.types or {}).get(feature_store.bare_name(table_key)))
    ) %}
    {% do label_keys.append(label_form) %}
    {% do table_keys.append(table_form) %}
  {% endfor %}
  {% do return(dict(table, label_keys=label_keys, table_keys=table_keys)) %}
{% endmacro %}

{# Whether two of the catalog's types, which may be unknown, compare without loss. #}
{% macro are_alike(first, second) %}
  {% for pattern in ['(tiny|small|big)?int(eger)?', 'text|string|varchar.*|character varying.*'] %}
    {% if modules.re.fullmatch(pattern, first | lower) and modules.re.fullmatch(pattern, second | lower) %}
      {% do return(true) %}
    {% endif %}
  {% endfor %}
  {% do return(first is not none and first == second) %}
{% endmacro %}

{# One text for each key of the table's type. From 2^53 on a float stands for several integers, so it matches none. #}
{% macro key_as_text(key, own_type, table_type) %}
  {%- set text, has_type = feature_store.as_text(key), feature_store.has_type %}
  {%- set float = feature_store.to_double('case when {} then {} end'.format(has_type(own_type, ['float']), text)) -%}
        case
            when abs({{ float }}) < {{ 2 ** 53 }} and {{ float }} = floor({{ float }})
                then {{ feature_store.as_text('cast({} as {})'.format(float, dbt.type_bigint())) }}
            when {{ has_type(own_type, ['float']) }} then nullif(lower({{ text }}), 'nan')
            when ({{ has_type(own_type, ['decimal']) }} or {{ has_type(table_type, ['decimal', 'float']) }}) and {{ text }} like '%.%'
                then trim(trailing '.' from trim(trailing '0' from {{ text }}))
            when {{ has_type(table_type, ['date', 'timestamp']) }} then replace({{ text }}, ' 00:00:00', '')
            when {{ has_type(table_type, ['uuid']) }} then lower({{ text }})
            else {{ text }}
        end
{%- endmacro %}

{% macro as_text(value) %}
  {% do return('cast({} as {})'.format(value, dbt.type_string())) %}
{% endmacro %}

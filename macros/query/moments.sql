{% macro day_micros() %}
  {% do return(86400000000) %}
{% endmacro %}

{% macro now_micros() %}
  {% do return(feature_store.to_micros(dbt.current_timestamp() | trim)) %}
{% endmacro %}

{# A null that has the type of a column. SQL has to ask it, since only the warehouse knows the types in a CTE. #}
{% macro null_like(column, relation) %}
  {% do return('(select {} from {} where 1 = 0)'.format(column, relation)) %}
{% endmacro %}

{# The moment at which a feature table is read when it is asked for `micros`. One with dates is read by the day. #}
{% macro moment_in(table, micros) %}
  {% set timestamp = feature_store.null_like('__f__timestamp_type' if table.features else table.timestamp_column, table.relation) %}
  {% do return(feature_store.floor_if_date(timestamp, micros)) %}
{% endmacro %}

{# `mod` is negative before 1970. #}
{% macro floor_if_date(timestamp, micros) %}
  {% do return('({0} - case when {1} then mod(mod({0}, {2}) + {2}, {2}) else 0 end)'.format(micros, feature_store.is_date(timestamp), feature_store.day_micros())) %}
{% endmacro %}

{# SQL for the microseconds at which a plain table's row ends, or none. A dbt snapshot knows that by itself. #}
{% macro row_end(table) %}
  {% set ends = [feature_store.to_micros(table.valid_to_column)] if table.valid_to_column else [] %}
  {% if table.snapshot and table.snapshot.is_deleted %}
    {% do ends.append('case when {} then {} else {} end'.format(
      table.snapshot.is_deleted, feature_store.to_micros(table.timestamp_column), table.snapshot.valid_to
    )) %}
  {% elif table.snapshot %}
    {% do ends.append(table.snapshot.valid_to) %}
  {% endif %}
  {% do return('coalesce(least({0}, {1}), {0}, {1})'.format(ends[0], ends[1]) if ends | length == 2 else ends[0] if ends else none) %}
{% endmacro %}

{# From a snapshot's config, SQL for a version's `valid_from` and `valid_to` in microseconds, and `is_deleted` if it says. #}
{% macro read_snapshot(config) %}
  {% set names = config.get('snapshot_meta_column_names') or {} %}
  {% set valid_to, current = names.get('dbt_valid_to') or 'dbt_valid_to', config.get('dbt_valid_to_current') %}
  {% set is_deleted = "lower({}) = 'true'".format(feature_store.as_text(names.get('dbt_is_deleted') or 'dbt_is_deleted')) %}
  {% do return({
    'valid_from': feature_store.to_micros(names.get('dbt_valid_from') or 'dbt_valid_from'),
    'valid_to': feature_store.to_micros('case when {0} <> ({1}) then {0} end'.format(valid_to, current) if current else valid_to),
    'is_deleted': is_deleted if config.get('hard_deletes') == 'new_record' else none
  }) %}
{% endmacro %}

{#
  What to select a plain table's rows from. Two kinds of a snapshot's versions would end a key that is still there:
  one that was replaced as it began, and one that was deleted and then restored with its old timestamp.
#}
{% macro plain_source(table) %}
  {%- if not table.snapshot %}
    {%- do return(table.relation) %}
  {%- endif %}
  {%- set valid_from, valid_to = table.snapshot.valid_from, table.snapshot.valid_to -%}
    (
        select *
        from (
            select
                *,
                count(case when {{ valid_to }} is null then 1 end) over (
                    partition by {{ table.entity_columns | join(', ') }}, {{ valid_from }}
                ) as __f__open_versions
            from {{ table.relation }}
        ) as versions
        where {{ valid_to }} is null or ({{ valid_to }} > {{ valid_from }} and __f__open_versions = 0)
    ) as versions
{%- endmacro %}

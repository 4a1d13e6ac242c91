{#
  When a plain table's rows end: `valid_to`, SQL for microseconds or none, and `condition`, which the rows that count
  meet, or none. A dbt snapshot knows both by itself.
#}
{% macro read_row_ends(table) %}
  {% set ends = [feature_store.to_micros(table.valid_to_column)] if table.valid_to_column else [] %}
  {% set snapshot = table.node.get('snapshot') %}
  {% if not snapshot %}
    {% do return({'valid_to': ends[0] if ends else none, 'condition': none}) %}
  {% endif %}

  {% set names = snapshot.get('snapshot_meta_column_names') or {} %}
  {% set valid_from, valid_to = names.get('dbt_valid_from') or 'dbt_valid_from', names.get('dbt_valid_to') or 'dbt_valid_to' %}
  {% set current = snapshot.get('dbt_valid_to_current') %}
  {% set closed = feature_store.to_micros('case when {0} <> ({1}) then {0} end'.format(valid_to, current) if current else valid_to) %}
  {% if snapshot.get('hard_deletes') == 'new_record' %}
    {% set own = "case when lower({}) = 'true' then {} else {} end".format(
      feature_store.as_text(names.get('dbt_is_deleted') or 'dbt_is_deleted'), feature_store.to_micros(table.timestamp_column), closed
    ) %}
  {% else %}
    {% set own = closed %}
  {% endif %}
  {# A version that was replaced as it began never held, and would outrank the one that replaced it. #}
  {% do return({
    'valid_to': 'coalesce(least({0}, {1}), {0}, {1})'.format(own, ends[0]) if ends else own,
    'condition': 'coalesce({} > {}, true)'.format(closed, feature_store.to_micros(valid_from))
  }) %}
{% endmacro %}

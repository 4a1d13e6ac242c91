{# A table that holds a `windowed_aggregate`, and on later runs rewrites only the rows that its events changed. #}
{% materialization feature_history, default %}
  {% set target = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% set staged = make_intermediate_relation(target) %}
  {% set table = feature_store.read_own_history() %}
  {% set update_sql = feature_store.history_update_sql(table, sql, target) %}

  {# Only a run that was killed in a warehouse without transactions leaves this, and maybe half a write. #}
  {% set leftover = load_cached_relation(staged) %}
  {% do drop_relation_if_exists(leftover) %}
  {{ run_hooks(pre_hooks, inside_transaction=false) }}
  {{ run_hooks(pre_hooks, inside_transaction=true) }}

  {# The stamp is among the columns, so changed definitions lead to a rebuild, as changed types do. #}
  {% set rebuild = existing is none or not existing.is_table or leftover is not none or should_full_refresh()
    or feature_store.column_types(sql) != feature_store.column_types('select * from ' ~ target) %}

  {% do feature_store.prepare_plan() %}
  {% if rebuild %}
    {% do feature_store.replace_table(target, existing, staged, sql) %}
  {% else %}
    {% do feature_store.replace_rows(target, staged, update_sql, table.entity_columns, table.timestamp_column, table.stamp) %}
  {% endif %}

  {{ run_hooks(post_hooks, inside_transaction=true) }}
  {% do apply_grants(target, config.get('grants'), should_revoke=should_revoke(existing, rebuild)) %}
  {% do persist_docs(target, model) %}
  {% do adapter.commit() %}
  {{ run_hooks(post_hooks, inside_transaction=false) }}
  {% do return({'relations': [target]}) %}
{% endmaterialization %}

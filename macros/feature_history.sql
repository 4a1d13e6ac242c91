{# A table that holds a `windowed_aggregate`, and on later runs rewrites only the rows that its events changed. #}
{% materialization feature_history, default %}
  {% set target = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% set staged = make_intermediate_relation(target) %}
  {% set table = feature_store.read_own_history() %}
  {% set update_sql = feature_store.history_update_sql(table, sql, target) %}
  {# Only a run that was killed in a warehouse without transactions leaves this, and maybe half a write. #}
  {% set leftover = load_cached_relation(staged) %}

  {{ run_hooks(pre_hooks, inside_transaction=false) }}
  {{ run_hooks(pre_hooks, inside_transaction=true) }}
  {% if config.get('contract').enforced %}
    {% do get_assert_columns_equivalent(sql) %}
  {% endif %}

  {% set starts_anew = existing is none or not existing.is_table or should_full_refresh() %}
  {# Under --empty the events look deleted. #}
  {% set untouched = flags.EMPTY and not starts_anew and run_query('select 1 from ' ~ target ~ ' limit 1') | length %}
  {% set rebuild = not untouched and (starts_anew or feature_store.needs_rebuild(table, sql, target) or leftover is not none) %}

  {% if untouched %}
    {% call statement('main') %}
      select * from (
      {{ sql }}
      ) as unused limit 0
    {% endcall %}
  {% else %}
    {% do drop_relation_if_exists(leftover) %}
    {% do feature_store.prepare_plan() %}
    {% if rebuild %}
      {% do feature_store.replace_table(target, existing, staged, sql) %}
    {% else %}
      {% do feature_store.replace_rows(target, staged, update_sql, table.entity_columns, table.timestamp_column, table.stamp) %}
    {% endif %}
  {% endif %}

  {{ run_hooks(post_hooks, inside_transaction=true) }}
  {% do apply_grants(target, config.get('grants'), should_revoke=should_revoke(existing, rebuild)) %}
  {% if not untouched %}
    {% do persist_docs(target, model) %}
  {% endif %}
  {% do adapter.commit() %}
  {{ run_hooks(post_hooks, inside_transaction=false) }}
  {% do return({'relations': [target]}) %}
{% endmaterialization %}

{# The stamp is among the columns, so they differ after a change of definitions, as after one of types. #}
{% macro needs_rebuild(table, sql, target) %}
  {# Sorted, since a contract or a partition puts a table's columns in an order of its own. #}
  {% set stored = feature_store.column_types('select * from ' ~ target) | sort %}
  {% if stored == feature_store.column_types(sql) | sort %}
    {% do return(false) %}
  {% endif %}
  {% set stamp_of_0_1 = '__f__built_from_' ~ feature_store.fingerprint([table.node.parent, table.definition]) %}
  {% set is_upgrade = stamp_of_0_1 != table.stamp and stamp_of_0_1 in stored | map('first') | map('lower') | list %}
  {% if config.get('full_refresh') is sameas false and not is_upgrade %}
    {% do feature_store.refuse(table.place, 'a definition or a type has changed, which takes a rebuild, but it has `full_refresh: false`; undo the change, or remove that setting for one run') %}
  {% endif %}
  {% do return(true) %}
{% endmacro %}

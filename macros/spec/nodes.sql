{#
  dbt gives a unit test no meta. The test overrides this macro with the meta of the table that the model reads
  or builds, or with a mapping from table names to their meta.
#}
{% macro unit_test_meta() %}
  {% do return(none) %}
{% endmacro %}

{# What is known of a ref, a source or a CTE's name: its `id`, `name`, `meta`, and so on (see `describe_node`). #}
{% macro find_node(table) %}
  {% if table is string %}
    {% do return({'id': none, 'name': table, 'meta': {}, 'fal': false, 'parent': none, 'is_source': false}) %}
  {% endif %}
  {% set name = table.identifier.removeprefix('__dbt__cte__') %}
  {% set matches = [] %}
  {% for node in feature_store.nameable_nodes() %}
    {% set deferred = node.get('defer_relation') or {} %}
    {% if name in [node.get('identifier') or node.get('alias'), deferred.get('alias')] %}
      {# Several can share a name; under --defer, or if ephemeral, a node is not where the graph says. #}
      {% set schemas, ephemeral = [node.schema, deferred.get('schema')], node.config.get('materialized') == 'ephemeral' %}
      {% set fit = 4 * (ephemeral == table.is_cte) + 2 * (table.schema in schemas) + (table.database == node.database) %}
      {% do matches.append({'node': node, 'fit': fit}) %}
    {% endif %}
  {% endfor %}
  {% do return(feature_store.describe_node((matches | sort(attribute='fit', reverse=true))[0].node if matches else {'name': name})) %}
{% endmacro %}

{# The model being compiled. #}
{% macro own_node() %}
  {% if model.resource_type == 'unit_test' %}
    {% do return(feature_store.describe_node({'name': model.tested_node_unique_id.split('.')[2]})) %}
  {% endif %}
  {% do return(feature_store.describe_node(model)) %}
{% endmacro %}

{% macro describe_node(node) %}
  {% set found = {'meta': {}, 'fal': false} %}
  {% for meta in [node.get('source_meta'), node.get('meta'), node.get('config', {}).get('meta')] if meta %}
    {% if meta.get('feature_store') is not none %}
      {% do found.update({'meta': meta.feature_store, 'fal': false}) %}
    {% elif meta.get('fal') is mapping and meta.fal.get('feature_store') is not none %}
      {% do found.update({'meta': meta.fal.feature_store, 'fal': true}) %}
    {% endif %}
  {% endfor %}
  {% if model.resource_type == 'unit_test' %}
    {% set given = feature_store.unit_test_meta() or {} %}
    {# The fixture of a source is named <source>__<table>. #}
    {% set named = given.get(node.name) or given.get(node.name.split('__', 1)[-1], {}) %}
    {% do found.update({'meta': given if 'entity_column' in given else named}) %}
  {% endif %}
  {% do return(dict(found,
    id=node.get('unique_id'), name=node.name, parent=feature_store.events_id(node), is_source=node.get('resource_type') == 'source',
    snapshot=node.config if node.get('resource_type') == 'snapshot' else none
  )) %}
{% endmacro %}

{# The nodes that a call can name. A data test reads the call of the model that it tests. #}
{% macro nameable_nodes() %}
  {% set tested = graph.nodes.get(model.attached_node) if model.get('attached_node') else none %}
  {% do return(feature_store.parent_nodes(model) + feature_store.parent_nodes(tested or {})) %}
{% endmacro %}

{% macro parent_nodes(node) %}
  {% set parents = [] %}
  {% for id in node.get('depends_on', {}).get('nodes', []) %}
    {% do parents.append(graph.get('nodes', {}).get(id) or graph.get('sources', {}).get(id)) %}
  {% endfor %}
  {% do return(parents | select | list) %}
{% endmacro %}

{# The id of a history table's events. Hooks can add parents, and then the model's code tells which is meant. #}
{% macro events_id(node) %}
  {% set parents = feature_store.parent_nodes(node) %}
  {% set calls = modules.re.findall('windowed_aggregate\\s*\\(([^)]*)', node.get('raw_code', '')) %}
  {% set words = modules.re.findall('[\'"]([^\'"]+)[\'"]', calls[0]) if calls else [] %}
  {% set named = parents | selectattr('name', 'in', words[-1:]) | list %}
  {% do return((named or parents)[0].unique_id if parents else none) %}
{% endmacro %}

{# Has the manifest say that this model is a latest model, what its call overrides, and for which target. #}
{% macro record_latest_call(argument) %}
  {% do config(meta={'feature_store_latest_' ~ feature_store.fingerprint(argument)[:8]: argument}) %}
  {# A tag, as meta that differed by target would make the model `state:modified` in every comparison. #}
  {% set parts = [target.name, target.profile_name, target.get('database') or '', target.schema or ''] %}
  {% do config(tags=['feature_store_target:' ~ parts | join(':')]) %}
  {% for name, value in dict(target.get('config_options') or {}, **(target.get('settings') or {})).items() %}
    {% if name | lower == 'integer_division' and value | string | lower in ['true', 't', 'yes', 'y', '1'] %}
      {% do config(tags=['feature_store_integer_division']) %}
    {% endif %}
  {% endfor %}
{% endmacro %}

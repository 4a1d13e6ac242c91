{# What a data test knows of the table that it is attached to. #}

{% macro tested_node() %}
  {% do return(graph.nodes[model.attached_node] if model.get('attached_node') else feature_store.parent_nodes(model)[0]) %}
{% endmacro %}

{# The tested feature table (see tables.sql), with its own `relation`. #}
{% macro read_tested_table(relation) %}
  {% do return(dict(feature_store.read_table(feature_store.describe_node(feature_store.tested_node())), relation=relation)) %}
{% endmacro %}

{# Where a table's rows come from: a history table's events, or a plain table itself. #}
{% macro origin_relation(table) %}
  {% if table.node.id is none %}
    {% do feature_store.refuse(table.place, 'a test cannot read a CTE; make it a model') %}
  {% endif %}
  {% do return(feature_store.node_relation(table.node.parent) if table.features else table.relation) %}
{% endmacro %}

{# What `ref` or `source` would give for a node. A test may not call `ref` for one that it does not depend on. #}
{% macro node_relation(id) %}
  {% set node = graph.nodes.get(id) or graph.sources[id] %}
  {% if node.resource_type == 'source' %}
    {% do return(source(node.source_name, node.name)) %}
  {% endif %}
  {% if node.config.get('materialized') == 'ephemeral' %}
    {% if id not in model.depends_on.nodes %}
      {% do feature_store.refuse(model.name, "{0} is ephemeral, so the test has to name it; add `arguments: {{ephemeral: [\"ref('{0}')\"]}}`".format(node.name)) %}
    {% endif %}
    {% do return(ref(node.package_name, node.name, version=node.get('version'))) %}
  {% endif %}
  {% set deferred = node.get('defer_relation') %}
  {% set at = deferred if deferred and (invocation_args_dict.get('favor_state') or not adapter.get_relation(node.database, node.schema, node.alias)) else node %}
  {% set relation = api.Relation.create(at.database, at.schema, at.alias, limit=0 if flags.EMPTY else none) %}
  {% set quoting = dict(node.get('quoting', {}).items() | rejectattr('1', 'none') | rejectattr('0', 'eq', 'column')) %}
  {% do return(relation.quote(**quoting)) %}
{% endmacro %}

{#
  The arguments of the tested model's one call to any of `macros`, and the `macro` called. No record made while
  dbt parses could say which table an argument is, as `ref` then gives the model itself. So the model's code is
  rendered again, with stand-ins that write each call out.
#}
{% macro tested_call(macros) %}
  {% set node = feature_store.tested_node() %}
  {% set stand_ins = '{% set ref, source = feature_store.replay_ref, feature_store.replay_source %}
    {% set feature_store = dict(feature_store, create_dataset=feature_store.replay_create_dataset, latest_timestamp=feature_store.replay_latest_timestamp) %}' %}
  {% set written = render(stand_ins ~ node.raw_code) if modules.re.search(macros | join('|'), node.get('raw_code', '')) else '' %}
  {% set calls = [] %}
  {% for text in modules.re.findall('__f__call(.*)', written) if fromjson(text).macro in macros %}
    {% do calls.append(fromjson(text)) %}
  {% endfor %}
  {% if calls | length != 1 %}
    {% do feature_store.refuse(model.name, 'the code of {} has to call feature_store.{} itself, once; move the test to a model that does'.format(node.name, macros | join(' or '))) %}
  {% endif %}
  {% for argument in calls[0].tables if argument.table is mapping %}
    {% do argument.update({'table': feature_store.node_relation(argument.table.id)}) %}
  {% endfor %}
  {% do return(calls[0]) %}
{% endmacro %}

{# The `label` and the feature `tables` of a call to create_dataset, as arguments.sql reads them. #}
{% macro read_dataset_call(call) %}
  {% set label, tables = feature_store.read_label(call.tables[0]), [] %}
  {% for feature in call.tables[1:] %}
    {% do tables.append(feature_store.read_joined_table('features[{}]'.format(loop.index0), feature, label)) %}
  {% endfor %}
  {% do return({'label': label, 'tables': tables}) %}
{% endmacro %}

{% macro replay_create_dataset(label, features) %}
  {% do return(feature_store.written_call({'macro': 'create_dataset'}, [label] + features | list)) %}
{% endmacro %}

{% macro replay_latest_timestamp(feature, as_of=none) %}
  {% do return(feature_store.written_call({'macro': 'latest_timestamp', 'as_of': as_of and feature_store.read_as_of(as_of)}, [feature])) %}
{% endmacro %}

{% macro written_call(call, arguments) %}
  {% set tables = [] %}
  {% for argument in arguments %}
    {% do tables.append(argument if argument.table is string else dict(argument, table={'id': feature_store.find_node(argument.table).id})) %}
  {% endfor %}
  {% do return('__f__call' ~ tojson(dict(call, tables=tables)) ~ '\n') %}
{% endmacro %}

{% macro replay_ref() %}
  {% set version, found = kwargs.get('version', kwargs.get('v')), [] %}
  {% for node in feature_store.parent_nodes(feature_store.tested_node()) if node.resource_type != 'source' and node.name == varargs[-1] %}
    {% if varargs[0] in [node.name, node.package_name] and node.get('version') | string == (node.get('latest_version') if version is none else version) | string %}
      {% do found.append(node.unique_id) %}
    {% endif %}
  {% endfor %}
  {% do return(feature_store.node_relation(found[0])) %}
{% endmacro %}

{% macro replay_source(source_name, table_name) %}
  {% set sources = feature_store.parent_nodes(feature_store.tested_node()) | selectattr('resource_type', 'eq', 'source') %}
  {% set node = sources | selectattr('source_name', 'eq', source_name) | selectattr('name', 'eq', table_name) | first %}
  {% do return(feature_store.node_relation(node.unique_id)) %}
{% endmacro %}

{% macro tested_columns() %}
  {% set node = feature_store.tested_node() %}
  {% do return(feature_store.stored_types(feature_store.node_relation(node.unique_id)) | list) %}
{% endmacro %}

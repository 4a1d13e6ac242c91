{% macro plain_meta_keys() %}
  {% do return(['entity', 'entity_column', 'timestamp_column', 'event_id_column', 'created_column', 'valid_to_column', 'ttl']) %}
{% endmacro %}

{#
  A table, from its node and any `overrides` of its meta:

    name, place, node      its name, the start of errors about it, and what nodes.sql found
    entity_columns, timestamp_column, event_id_column, created_column, valid_to_column
                           names as written, or none
    key_columns            the private names of the key's parts, the same in every plan
    ttl                    microseconds, or none
    valid_to, snapshot     see row_ends.sql
    features               see features.sql; none for a plain table
    definition             its meta, less what cannot change a value
    stamp                  the column that only a history table built from this definition, in this layout, has
#}
{% macro read_table(node, overrides={}) %}
  {% set place = node.name if node.name == model.name else model.name ~ ': ' ~ node.name %}
  {% do feature_store.check_keys(place, node.meta, feature_store.plain_meta_keys() + ['features']) %}
  {% set meta = dict(node.meta, **overrides) %}
  {% for key in ['entity_column', 'timestamp_column'] if not meta.get(key) %}
    {% do feature_store.refuse(place, '`{}` is missing; '.format(key) ~ (
      'a unit test sees no meta, so give it under overrides: macros: feature_store.unit_test_meta' if model.resource_type == 'unit_test'
      else 'add it under config.meta.feature_store' if node.name == model.name
      else "a name in quotes means a CTE, which has no meta; add it to the call, or write ref('{}')".format(node.name) if node.id is none
      else "add it to the call, or under the table's config.meta.feature_store"
    )) %}
  {% endfor %}
  {% if meta.get('entity') is not none and meta.entity is not string %}
    {% do feature_store.refuse(place, '`entity` takes one name, as in `entity: user`; list key columns in `entity_column`') %}
  {% endif %}

  {% set keys = feature_store.checked_names(place, 'entity_column', meta.entity_column) %}
  {% set table = {
    'name': node.name, 'place': place, 'node': node, 'entity_columns': keys,
    'key_columns': feature_store.format_each('__f__key_{}', range(1, keys | length + 1)),
    'ttl': feature_store.duration_micros(place, 'ttl', meta.ttl) if meta.get('ttl') is not none else none,
    'features': feature_store.read_features(place, meta.features) if 'features' in meta else none,
    'definition': feature_store.definition_of(node.meta)
  } %}
  {% for key in ['timestamp_column', 'event_id_column', 'created_column', 'valid_to_column'] %}
    {% do table.update({key: feature_store.checked_name(place, key, meta[key]) if meta.get(key) is not none else none}) %}
  {% endfor %}
  {% do table.update({'snapshot': feature_store.read_snapshot(node.snapshot) if node.get('snapshot') else none}) %}
  {% do table.update({'valid_to': feature_store.row_end(table)}) %}
  {% if table.features %}
    {% do feature_store.check_history(table) %}
    {% do table.update({'stamp': '__f__built_from_' ~ feature_store.fingerprint([2, node.parent, table.definition])}) %}
  {% endif %}
  {% do return(table) %}
{% endmacro %}

{# The columns that say whose a row is and when. #}
{% macro identity_columns(table) %}
  {% do return(table.entity_columns + [table.timestamp_column, table.event_id_column, table.created_column, table.valid_to_column] | select | list) %}
{% endmacro %}

{% macro check_history(table) %}
  {% for key in ['ttl', 'created_column', 'valid_to_column'] if table[key] %}
    {% do feature_store.refuse(table.place, '`{}` is for plain tables, and this one has `features`; remove it, and use a `window` to let values expire'.format(key)) %}
  {% endfor %}
  {% set taken = feature_store.bare_names(feature_store.identity_columns(table)) %}
  {% if taken | unique | list != taken %}
    {% do feature_store.refuse(table.place, 'one column has two roles among `entity_column`, `timestamp_column` and `event_id_column`; give each its own') %}
  {% endif %}
  {% for feature in table.features if feature_store.bare_name(feature.name) in taken %}
    {% do feature_store.refuse(feature.place, "'{}' is also the key, timestamp or event id; rename the feature".format(feature.name)) %}
  {% endfor %}
{% endmacro %}

{% macro definition_of(meta) %}
  {% set definition = feature_store.without_keys(meta, ['entity']) %}
  {% if 'features' in meta %}
    {% set features = [] %}
    {% for feature in meta.features %}
      {% do features.append(feature_store.without_keys(feature, ['description'])) %}
    {% endfor %}
    {% do definition.update({'features': features}) %}
  {% endif %}
  {% do return(definition) %}
{% endmacro %}

{% macro without_keys(mapping, keys) %}
  {% do return(dict(mapping.items() | rejectattr('0', 'in', keys))) %}
{% endmacro %}

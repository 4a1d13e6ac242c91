{# Checks the shape of a `label` or `feature` argument. #}
{% macro check_argument(role, argument) %}
  {% set place = model.name ~ ': ' ~ role %}
  {% if argument is not mapping or feature_store.is_relation(argument) %}
    {% do feature_store.refuse(place, "expected a dict, as in {'table': ref('weather'), 'columns': ['wind']}") %}
  {% endif %}
  {% set source = argument.get('table') %}
  {% if not (feature_store.is_relation(source) or source is string and source) %}
    {% do feature_store.refuse(place, "`table` takes a ref, a source or a CTE's name; add one") %}
  {% endif %}
{% endmacro %}

{#
  A `label` or `feature` argument as a table (see tables.sql), with also:

    relation   the SQL to select from
    types      its columns' types by name, if they are known
    columns    the listed names; for a history table, `chosen` has their features
    outputs    those names with the prefix
#}
{% macro read_argument(role, argument, extra_keys) %}
  {% do feature_store.check_keys(model.name ~ ': ' ~ role, argument, ['table', 'columns'] + feature_store.plain_meta_keys() + extra_keys) %}
  {% set source = argument.table %}
  {% set overrides = feature_store.without_keys(argument, ['table', 'columns'] + extra_keys) %}
  {% set table = feature_store.read_table(feature_store.find_node(source), overrides) %}

  {% if argument.get('columns') is not none %}
    {% set columns = feature_store.checked_names(table.place, 'columns', argument.columns) %}
  {% else %}
    {% set columns = (table.features or []) | map(attribute='name') | list %}
  {% endif %}
  {% set prefix = argument.get('prefix') or '' %}
  {% if prefix is not string or not modules.re.fullmatch('([^\\W\\d]\\w*)?', prefix) %}
    {% do feature_store.refuse(table.place, "`prefix` takes the start of a name, as in 'origin_', not " ~ feature_store.shown(prefix)) %}
  {% endif %}
  {% set outputs = [] %}
  {% for name in columns %}
    {% do outputs.append(feature_store.affix_name(name, prefix)) %}
  {% endfor %}
  {% do return(dict(table, relation=source, types=feature_store.known_columns(source, table.node), columns=columns, outputs=outputs)) %}
{% endmacro %}

{% macro read_label(argument) %}
  {% set label = feature_store.read_argument('label', argument, []) %}
  {% do feature_store.check_columns(label, label.entity_columns + [label.timestamp_column] + label.columns) %}
  {% do return(label) %}
{% endmacro %}

{% macro read_feature_table(role, argument, extra_keys) %}
  {% set table = feature_store.read_argument(role, argument, ['prefix'] + extra_keys) %}
  {% do table.update({'relation': feature_store.whole_relation(table.relation)}) %}
  {% if not table.columns %}
    {% do feature_store.refuse(table.place, "`columns` lists nothing; name the columns to take, as in 'columns': ['wind']") %}
  {% endif %}
  {% do feature_store.check_columns(table, feature_store.identity_columns(table) + ([] if table.features else table.columns)) %}
  {% if table.features %}
    {% set names = table.features | map(attribute='name') | list %}
    {% set by_name, chosen = dict(zip(feature_store.bare_names(names), table.features)), [] %}
    {% for name in feature_store.bare_names(table.columns) %}
      {% if name not in by_name %}
        {% do feature_store.refuse(table.place, "'{}' in `columns` is not one of its features; use some of {}".format(name, names | join(', '))) %}
      {% endif %}
      {% do chosen.append(by_name[name]) %}
    {% endfor %}
    {% do table.update({'chosen': chosen}) %}
  {% endif %}
  {% do return(table) %}
{% endmacro %}

{# A feature table of a training set. It also has `inclusive`, and `label_columns` to match with its key. #}
{% macro read_joined_table(role, argument, label) %}
  {% set table = feature_store.read_feature_table(role, argument, ['label_column', 'inclusive']) %}
  {% set keys, inclusive = table.entity_columns, argument.get('inclusive', false) %}
  {% if inclusive is not boolean %}
    {% do feature_store.refuse(table.place, '`inclusive` takes true or false, without quotes, not ' ~ feature_store.shown(inclusive)) %}
  {% endif %}

  {% if argument.get('label_column') is not none %}
    {% set matched = feature_store.as_list(argument.label_column) %}
    {% for name in matched %}
      {% do feature_store.checked_name(table.place, 'label_column', name) %}
    {% endfor %}
    {% if matched | length != keys | length %}
      {% do feature_store.refuse(table.place, '`label_column` needs one column of the label for each of {}'.format(keys | join(', '))) %}
    {% endif %}
    {% do feature_store.check_columns(label, matched) %}
  {% elif not feature_store.names_except(keys, label.entity_columns) %}
    {% set by_name, matched = dict(zip(feature_store.bare_names(label.entity_columns), label.entity_columns)), [] %}
    {% for name in feature_store.bare_names(keys) %}
      {% do matched.append(by_name[name]) %}
    {% endfor %}
  {% elif (table.node.fal or not table.node.meta) and keys | length == 1 and label.entity_columns | length == 1 %}
    {% set matched = label.entity_columns %}
  {% else %}
    {% do feature_store.refuse(table.place, "it is keyed by {}, and the label table '{}' by {}; add `label_column` with the label's columns to match".format(
      keys | join(', '), label.name, label.entity_columns | join(', ')
    )) %}
  {% endif %}
  {% do return(dict(table, inclusive=inclusive, label_columns=matched)) %}
{% endmacro %}

{# The SQL of `as_of` in microseconds, from a date, a datetime, an ISO text or a SQL expression. #}
{% macro read_as_of(as_of) %}
  {% set text = as_of.isoformat() if as_of.isoformat is defined else as_of %}
  {% if text is not string or not text.strip() %}
    {% do feature_store.refuse(model.name, "`as_of` takes a timestamp, as in '2024-01-31 12:00:00', or a SQL expression, not " ~ feature_store.shown(as_of)) %}
  {% endif %}
  {% set iso = text.strip().strip("'") %}
  {% if not modules.re.fullmatch('[0-9]{4}-[0-9]{2}-[0-9]{2}[-+:.0-9 TZ]*', iso) %}
    {% do return(feature_store.to_micros('(' ~ text ~ ')')) %}
  {% endif %}
  {% set datetime, moment = modules.datetime, modules.datetime.datetime.fromisoformat(iso) %}
  {% set since_epoch = moment.replace(tzinfo=none) - (moment.utcoffset() or datetime.timedelta()) - datetime.datetime(1970, 1, 1) %}
  {% do return('cast({} as {})'.format(since_epoch // datetime.timedelta(microseconds=1), dbt.type_bigint())) %}
{% endmacro %}

{# The table of a latest model. One dict can serve both macros, so keys that concern labels are let through. #}
{% macro read_latest_table(argument) %}
  {% set table = feature_store.read_feature_table('feature', argument, ['label_column', 'inclusive']) %}
  {% set own = table.entity_columns + [table.timestamp_column] %}
  {% for name in table.outputs if name not in table.columns and not feature_store.names_except([name], own) %}
    {% do feature_store.refuse(table.place, "with its prefix, '{}' is also the key or timestamp; choose another `prefix`".format(name)) %}
  {% endfor %}
  {% do return(table) %}
{% endmacro %}

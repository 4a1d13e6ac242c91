{#
  CTEs that end in `name`: the `slot` of each of `features`, evaluated over the CTE `events`, beside the key and
  `__f__time`. There is one row for each:

    - event, by default; the row keeps the event's id and inputs
    - event from its key's `__f__first` on, if `ranges` names a CTE of keys and that time
    - row of `probes`, if that names a CTE of distinct keys and times; `lone` promises one a key

  With `strict`, each probe is one microsecond before the moment asked for, and windows are that much shorter.
#}
{% macro window_values(name, table, features, events, ranges=none, probes=none, strict=false, lone=false) %}
  {% set select, keys = feature_store.select_sql, table.key_columns %}
  {% set carried = keys + ['__f__time'] if probes else feature_store.row_columns(table, feature_store.feature_inputs(features)) %}
  {% set ctes = [] %}
  {% if not probes or not feature_store.has_ordered_aggregates() %}
    {% set parts = [feature_store.timeline_values(name, table, features, carried, events, ranges, probes, strict)] %}
  {% elif lone %}
    {% set parts = [feature_store.grouped_values(name, table, features, events, probes, strict)] %}
  {% else %}
    {# A join repeats an event for each probe of its key. Up to this many, that costs less than sorting it. #}
    {% set key_list, few = keys | join(', '), 16 %}
    {% set ctes = [
      feature_store.cte(name ~ '_counted', select(['*', 'count(*) over (partition by {}) as probes'.format(key_list)], probes)),
      feature_store.cte(name ~ '_few', select(carried, name ~ '_counted', ['where probes <= ' ~ few])),
      feature_store.cte(name ~ '_many', select(carried, name ~ '_counted', ['where probes > ' ~ few]))
    ] %}
    {% set parts = [
      feature_store.grouped_values(name ~ '_few', table, features, events, name ~ '_few', strict),
      feature_store.timeline_values(name ~ '_many', table, features, carried, events, none, name ~ '_many', strict)
    ] %}
  {% endif %}
  {% do return(ctes + parts | sum('ctes', []) + feature_store.expression_values(name, features, carried, parts | map(attribute='select') | list)) %}
{% endmacro %}

{#
  Select-list items for the aggregations among `features`, which record in `plan` what they need. The column `moment`
  is the time of evaluation, and `event`, if any, is null on the rows that are not events.
#}
{% macro aggregated_slots(plan, table, features, strict, moment, event) %}
  {% set values = [] %}
  {% for feature in features if 'aggregation' in feature %}
    {% do values.append(feature.kind.value({
      'plan': plan, 'key_columns': table.key_columns, 'id': table.event_id_column and '__f__id',
      'value': feature.value, 'match': feature.match or event,
      'width': feature.window and feature.window - strict, 'now': moment ~ (' + 1' if strict else '')
    }) ~ ' as ' ~ feature.slot) %}
  {% endfor %}
  {% do return(values) %}
{% endmacro %}

{% macro stage_columns(stage) %}
  {% do return(feature_store.format_each('{} as {}', stage, stage.values() | list)) %}
{% endmacro %}

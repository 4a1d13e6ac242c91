{% test no_label_leak(model, event_id_column=none, target=none, ephemeral=none) %}
  {# This is the only part of a test that dbt prints when it fails. #}
  {{ config(error_if='!= 0 /* --store-failures keeps each problem and its mend. Tied labels need distinct timestamps, or no `inclusive`. */') }}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% do feature_store.prepare_plan() %}
  {% set label, tables = feature_store.read_dataset_call(feature_store.tested_call(['create_dataset'])).values() %}
  {% set kept = label.columns + label.entity_columns %}
  {% set available = kept + feature_store.stored_types(label.relation) | list %}
  {% set declared = tables | map(attribute='event_id_column') | select | list %}
  {% set ids = [event_id_column] if event_id_column else feature_store.names_except(declared, feature_store.names_except(declared, available)) %}
  {% set targets = [] if target is none else feature_store.checked_names(label.place, 'target', target) %}
  {% do feature_store.check_targets(label, tables, targets) %}

  {% set ctes, links = [], [] %}
  {% for table in tables %}
    {% set own, name = feature_store.own_event_columns(table, ids, event_id_column), 'table_' ~ loop.index %}
    {% set ties = table.inclusive and table.features %}
    {% set reader = feature_store.target_reader(table, targets) if table.inclusive else none %}
    {% if own or ties or reader %}
      {# The training set is what must not leak, but it may have left out a column that the labels have. #}
      {% set labels = label.relation if feature_store.names_except(table.label_columns + own[:1], kept) else model %}
      {% set table = feature_store.with_matched_keys(table, labels, label.types) %}
      {% do ctes.append(feature_store.renamed_rows(name ~ '_labels', labels, dict(
        zip(table.key_columns, table.label_keys),
        asked_at=feature_store.moment_in(table, feature_store.to_micros(label.timestamp_column)),
        own_id=feature_store.as_text(own[0] if own else 'null')
      ))) %}
      {% do ctes.append(feature_store.counted_rows(name, table, {'own_id': own[1]} if own else {})) %}
      {% do links.extend([feature_store.own_events(name, table)] if own else []) %}
      {% do links.extend([feature_store.tied_events(name, table, own)] if ties else []) %}
      {% do links.extend([feature_store.own_targets(name, table, own, reader)] if reader else []) %}
    {% endif %}
  {% endfor %}

  {% if not links %}
    {% set mend = "nothing says which event is a label's own; add `arguments: {event_id_column: ...}` with the label's column that holds that event's id" %}
    {# `dbt compile` may come before the labels are built, and has to pass. #}
    {% do feature_store.refuse(label.place, mend) if flags.WHICH in ['build', 'retry', 'test'] else return('select {} as problem'.format(feature_store.text_literal(mend))) %}
  {% endif %}

with {{ ctes | join }}
links as ({{ links | join('union all') }}),
tested as (select * from {{ model }})

select min(problem) as problem, own_id as event_id, min(entity_key) as entity_key, {{ feature_store.from_micros('asked_at') }} as label_time
from links
where problem is not null
group by own_id, asked_at, case when own_id is null then entity_key end

union all

select 'no label has an event of its own, so nothing was checked', null, null, null
from (select count(*) as labels from tested) as counted
where labels > 0 and not exists (select 1 from links)
{% endtest %}

{# The label's column and the table's that hold the id of a label's own event; empty if the table has no such events. #}
{% macro own_event_columns(table, ids, named) %}
  {% set columns = [table.event_id_column] | select | list %}
  {% set columns = columns + (feature_store.stored_types(feature_store.origin_relation(table)) | list if table.node.id else []) %}
  {% for id in (columns[:1] + ids) if not feature_store.names_except([id], ids) and not feature_store.names_except([id], columns) %}
    {% do return([id, id]) %}
  {% endfor %}
  {% do return([named, table.event_id_column] if named and table.event_id_column else []) %}
{% endmacro %}

{# Each label with its own event, and a `problem` if that is known before the label's time. #}
{% macro own_events(name, table) %}
    {{ feature_store.linked_labels(table, 'events.__f__time < asked_at and coalesce(__f__created, __f__time) <= asked_at', 'sees its own event', 'stamp it no later than that event') }}
    from {{ name }}_labels as labels
    join {{ name }} as events
        on {{ feature_store.equal_columns('labels', 'events', table.key_columns) }}
        and labels.own_id = {{ feature_store.as_text('events.own_id') }}
{% endmacro %}

{#
  Each inclusive label with the events at its time, and a `problem` if one is not its own: SQL sees that event,
  which `update()` may not have received yet.
#}
{% macro tied_events(name, table, own) %}
  {% set another = 'labels.own_id is distinct from ' ~ feature_store.as_text('events.own_id') if own else 'tied > 1' %}
    {{ feature_store.linked_labels(table, another, 'is tied with another event', 'give the events distinct timestamps upstream, such as a microsecond apart in order of arrival, or drop `inclusive`') }}
    from {{ name }}_labels as labels
    join (select *, count(*) over (partition by {{ table.key_columns | join(', ') }}, __f__time) as tied from {{ name }}) as events
        on {{ feature_store.equal_columns('labels', 'events', table.key_columns) }}
        and events.__f__time = asked_at
{% endmacro %}

{# Each inclusive label that sees its own event, whose target a feature reads. Without ids, any event at its time. #}
{% macro own_targets(name, table, own, reader) %}
  {% set problem = 'gives its own {} to {}'.format(reader.target, reader.feature) %}
    {{ feature_store.linked_labels(table, 'coalesce(__f__created, __f__time) <= asked_at', problem, 'take that feature without `inclusive`') }}
    from {{ name }}_labels as labels
    join {{ name }} as events
        on {{ feature_store.equal_columns('labels', 'events', table.key_columns) }}
        and events.__f__time = asked_at
        {% if own %}and coalesce(labels.own_id = {{ feature_store.as_text('events.own_id') }}, true){% endif %}
{% endmacro %}

{# The first `feature` taken from a table that reads one of `targets`, and that `target`; or none. #}
{% macro target_reader(table, targets) %}
  {% set reads = [] %}
  {% for feature in (feature_store.needed_features(table.features, table.chosen) if table.features else []) %}
    {% for snippet in [feature.where, feature.column] if snippet %}
      {% do reads.append((feature.name, snippet.names)) %}
    {% endfor %}
  {% endfor %}
  {% for column in table.columns if not table.features %}
    {% do reads.append((column, [column])) %}
  {% endfor %}
  {% for feature, names in reads %}
    {% for target in targets if not feature_store.names_except([target], names) %}
      {% do return({'feature': feature, 'target': target}) %}
    {% endfor %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}

{# A misspelled target would pass for one that no feature reads. `dbt compile` may come before any column is built. #}
{% macro check_targets(label, tables, targets) %}
  {% if targets and flags.WHICH in ['build', 'retry', 'test'] %}
    {% set known = label.columns + feature_store.stored_types(label.relation) | list %}
    {% for table in tables %}
      {% do known.extend(feature_store.named_columns(table) if table.features else table.columns) %}
      {% do known.extend(feature_store.stored_types(feature_store.origin_relation(table)) if table.node.id else []) %}
    {% endfor %}
    {% do feature_store.check_known(label.place, targets, 'the label, like its feature tables,', feature_store.bare_names(known) | unique | list) %}
  {% endif %}
{% endmacro %}

{% macro linked_labels(table, condition, problem, mend) %}
    select
        case when {{ condition }} then {{ feature_store.text_literal('the label {} in {}; {}'.format(problem, table.name, mend)) }} end as problem,
        labels.own_id,
        {{ feature_store.key_text(feature_store.format_each('labels.{}', table.key_columns)) }} as entity_key,
        asked_at
{% endmacro %}

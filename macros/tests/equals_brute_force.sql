{% test equals_brute_force(model, sample=100, every_row=true, ephemeral=none) %}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% do feature_store.prepare_plan() %}
  {% set node = feature_store.describe_node(feature_store.tested_node()) %}
  {% if sample is not integer or sample < 1 %}
    {% do feature_store.refuse(node.name, '`sample` takes a whole number above 0, not ' ~ feature_store.shown(sample)) %}
  {% endif %}
  {% set call = {} if 'features' in node.meta else feature_store.tested_call(['create_dataset', 'latest_timestamp']) %}
  {% set plan = feature_store.history_check(model) if not call
    else feature_store.dataset_check(call) if call.macro == 'create_dataset'
    else feature_store.latest_check(call) %}
  {% set keys = feature_store.format_each('__f__key_{}', range(1, plan.entity_columns | length + 1)) %}

with tested as (select * from {{ model }}),
{% for table in plan.tables %}
{{ feature_store.counted_rows('rows_' ~ loop.index, table, feature_store.listed_inputs(table)) }}
{% endfor %}
{{ plan.ctes }}
{% for table in plan.tables %}
{{ feature_store.wrong_values('wrong_' ~ loop.index, table, 'rows_' ~ loop.index, plan.asked_at, sample) }}
{% endfor %}

{# A sample of the rows that are there cannot show which are missing, so all keys and times are counted. #}
{{ feature_store.renamed_rows('found', 'tested', dict(zip(keys, plan.entity_columns), __f__time=feature_store.to_micros(plan.timestamp_column))) }}
tallies as (
    select {{ keys | join(', ') }}, __f__time, sum(wanted) as wanted, sum(1 - wanted) as held
    from (
        select {{ keys | join(', ') }}, __f__time, 1 as wanted from {{ plan.wanted }}
        union all
        select {{ keys | join(', ') }}, __f__time, 0 as wanted from found
    ) as listed
    group by {{ keys | join(', ') }}, __f__time
)

select
    {{ feature_store.text_literal('number of rows') }} as what,
    {{ feature_store.key_text(keys) }} as entity_key,
    {{ feature_store.from_micros('__f__time') }} as moment,
    {{ feature_store.as_text('wanted') }} as expected,
    {{ feature_store.as_text('held') }} as actual
from tallies
where held {{ '<>' if every_row and not config.get('where') else '>' }} wanted
{% for table in plan.tables %}
union all select * from wrong_{{ loop.index }}
{% endfor %}
{% endtest %}

{#
  What to check in each kind of model:

    tables                            its feature tables; `label_keys` is SQL for the model's keys in them
    asked_at                          SQL for the moment that a row of the model answers for
    entity_columns, timestamp_column  the model's columns that tell its rows apart
    wanted                            the CTE that has a key and a time for each row that it should have
    ctes                              what those need; the rows of the n-th table are in `rows_<n>`
#}
{% macro history_check(relation) %}
  {% set table = feature_store.read_tested_table(relation) %}
  {% set names = table.features | map(attribute='name') | list %}
  {% do return(dict(table,
    tables=[dict(table, chosen=table.features, outputs=names, label_keys=table.entity_columns, inclusive=true)],
    asked_at=feature_store.to_micros(table.timestamp_column), wanted='rows_1', ctes=''
  )) %}
{% endmacro %}

{% macro dataset_check(call) %}
  {% set label, tables = feature_store.read_dataset_call(call).values() %}
  {% set asked_at = feature_store.to_micros(label.timestamp_column) %}
  {% for table in tables %}
    {% for name in feature_store.names_except(table.label_columns, label.columns + label.entity_columns) %}
      {% do feature_store.refuse(table.place, "the training set lacks '{}', which this table is matched on; add it to the label's `columns`".format(name)) %}
    {% endfor %}
    {% do table.update(feature_store.with_matched_keys(table, 'tested', label.types)) %}
  {% endfor %}
  {# Labels in a CTE cannot be read, and so cannot be counted. #}
  {% set labels = 'tested' if label.relation is string else label.relation %}
  {% set ctes = feature_store.renamed_rows('labels', labels, dict(zip(label.key_columns, label.entity_columns), __f__time=asked_at)) %}
  {% do return(dict(label, tables=tables, asked_at=asked_at, wanted='labels', ctes=ctes)) %}
{% endmacro %}

{% macro latest_check(call) %}
  {% set table, now = feature_store.read_latest_table(call.tables[0]), feature_store.now_micros() %}
  {% set built_at = '(select max(__f__evaluated_at) from tested)' if '__f__evaluated_at' in feature_store.tested_columns() else now %}
  {% set horizon = '{} + {}'.format(now, feature_store.day_micros()) %}
  {% set as_of = call.as_of and feature_store.by_the_day(table, call.as_of) %}
  {% set ctes %}
known as (
    select * from rows_1
    where __f__time <= {{ horizon }}
    {% if as_of %}and __f__time <= {{ as_of }} and coalesce(__f__created, __f__time) <= {{ as_of }}{% endif %}
),
newest as (select {{ table.key_columns | join(', ') }}, max(__f__time) as __f__time from known group by {{ table.key_columns | join(', ') }}),
clock as (
    select max(moment) as reached
    from (
        select __f__time as moment from known
        union all select __f__created from known where __f__created <= {{ horizon }}
        union all select __f__valid_to from known where __f__valid_to <= {{ now }}
    ) as moments
),
  {% endset %}
  {% do return(dict(table,
    tables=[dict(table, label_keys=table.entity_columns, inclusive=true)],
    asked_at=call.as_of or 'least((select reached from clock), {})'.format(built_at), wanted='newest', ctes=ctes
  )) %}
{% endmacro %}

{# CTEs that end in `name`, with a comma: the wrong values from `table`, at a sample of the model's keys and moments. #}
{% macro wrong_values(name, table, rows, asked_at, sample) %}
  {% set probe = table.key_columns + ['asked_at'] %}
  {% set held = dict(zip(table.key_columns, table.label_keys), asked_at=feature_store.by_the_day(table, asked_at)) %}
{{ name }}_read as (
    select
        {{ feature_store.format_each('{} as {}', held.values(), held | list) | join(', ') }}
        {%- for output in table.outputs %}, {{ output }} as actual_{{ loop.index0 }}{% endfor %}
    from tested
),
{{ name }}_held as (
    select
        {% for key in table.key_columns %}{{ feature_store.clean_value(key) }} as {{ key }}, {% endfor %}asked_at
        {%- for output in table.outputs %}, actual_{{ loop.index0 }}{% endfor %}
    from {{ name }}_read
),
{{ name }}_probes as (
    select *
    from (select distinct {{ probe | join(', ') }} from {{ name }}_held where not ({{ feature_store.any_null(probe) }})) as asked
    order by {{ dbt.hash(feature_store.key_text(probe)) | trim }}, {{ probe | join(', ') }}
    limit {{ sample }}
),
{{ feature_store.brute_force_values(name ~ '_values', table, rows, name ~ '_probes') }}
{# A row with a null key or time matches nothing, and so is expected to hold nulls. #}
{{ name }}_compared as (
    select * from {{ name }}_held
    left join (select *, 1 as sampled from {{ name }}_values) as brute_force using ({{ probe | join(', ') }})
    where sampled = 1 or {{ feature_store.any_null(probe) }}
),
{{ name }} as (
    {% for output in table.outputs %}
    {{ 'union all' if not loop.first }}
    select
        {{ feature_store.text_literal(output) }} as what,
        {{ feature_store.key_text(table.key_columns) }} as entity_key,
        {{ feature_store.from_micros('asked_at') }} as moment,
        {{ feature_store.as_text('expected_' ~ loop.index0) }} as expected,
        {{ feature_store.as_text('actual_' ~ loop.index0) }} as actual
    from {{ name }}_compared
    where not coalesce({{ feature_store.agrees(table, loop.index0) | trim }}, false)
    {% endfor %}
),
{% endmacro %}

{# `micros`, or the start of its day if the rows that `table` comes from have dates. #}
{% macro by_the_day(table, micros) %}
  {% do return(feature_store.floor_if_date(feature_store.null_like(table.timestamp_column, feature_store.origin_relation(table)), micros)) %}
{% endmacro %}

{#
  Features the slow way: pair each probe with all the earlier rows of its key, then filter and aggregate anew for
  each feature. An aggregation either takes the first row in an `order`, or is the aggregate `result`. One that
  is inexact has a `tolerance`, and one that is not null for no rows has a value for `nothing`. One that `adds`
  its values gives an interval for intervals.
#}
{% macro brute_force_aggregation(feature, probe) %}
  {% set x = feature_store.magnitude('item') %}
  {% set by_time = '__f__time {0}, __f__id {0}, item {0}' %}
  {% set definitions = {
    'count': {'result': 'count(*)', 'nothing': 0},
    'sum': {
      'result': 'sum({})'.format(feature_store.summable('item')), 'nothing': feature_store.zero(), 'adds': true,
      'tolerance': '1e-9 * sum(abs({}))'.format(x)
    },
    'nunique': {'result': 'count(distinct item)', 'nothing': 0},
    'mean': {
      'result': 'avg({})'.format(feature_store.to_inexact(feature_store.averageable('item'))), 'adds': true,
      'tolerance': '1e-9 * max(abs({}))'.format(x)
    },
    'min': {'order': 'item'},
    'max': {'order': 'item desc'},
    'std': {
      'using': 'avg({}) over (partition by {}) as middle'.format(x, probe),
      'result': 'sqrt(sum(({0} - middle) * ({0} - middle)) / nullif(count(*) - 1, 0))'.format(x),
      'tolerance': '1e-9 * (max({0}) - min({0})) + 1e-12 * max(abs({0}))'.format(x)
    },
    'first': {'order': by_time.format('nulls first'), 'keeps_nulls': true},
    'last': {'order': by_time.format('desc nulls last'), 'keeps_nulls': true},
    'mode': {'using': 'count(*) over (partition by {}, item) as frequency'.format(probe), 'order': 'frequency desc, item'},
    'time_since_last': {'result': feature_store.to_double('min(asked_at - __f__time)') ~ ' / 1000000', 'tolerance': '1e-7'}
  } %}
  {% if feature.aggregation not in definitions %}
    {% do feature_store.refuse(feature.place, 'there is no brute-force form of {}; add one to macros/tests/brute_force.sql'.format(feature.aggregation)) %}
  {% endif %}
  {% do return(definitions[feature.aggregation]) %}
{% endmacro %}

{#
  CTEs that end in `name`, with a comma: each of `probes` (keys and `asked_at`), with `expected_<n>` and
  `tolerance_<n>` for the table's n-th listed column.
#}
{% macro brute_force_values(name, table, rows, probes) %}
  {% set inputs = feature_store.feature_inputs(table.features) if table.features else feature_store.listed_inputs(table) %}
{{ name }}_pairs as (
    select probes.*, {{ feature_store.format_each('earlier.{}', ['__f__time', '__f__id', '__f__created', '__f__valid_to'] + inputs | list) | join(', ') }}
    from {{ probes }} as probes
    join {{ rows }} as earlier
        on {{ feature_store.equal_columns('probes', 'earlier', table.key_columns) }}
        and earlier.__f__time {{ '<=' if table.inclusive else '<' }} probes.asked_at
),
{{ (feature_store.brute_force_history if table.features else feature_store.brute_force_plain)(name, table, probes) }}
{% endmacro %}

{% macro listed_inputs(table) %}
  {% do return({} if table.features else dict(zip(feature_store.format_each('listed_{}', range(table.columns | length)), table.columns))) %}
{% endmacro %}

{% macro brute_force_plain(name, table, probes) %}
  {% set probe, inputs = (table.key_columns + ['asked_at']) | join(', '), feature_store.listed_inputs(table) | list %}
{{ name }}_visible as (
    select *, row_number() over (
        partition by {{ probe }}
        order by {{ feature_store.format_each('{} desc nulls last', ['__f__time', '__f__created', '__f__id', '__f__valid_to'] + inputs) | join(', ') }}
    ) as place
    from {{ name }}_pairs
    where coalesce(__f__created, __f__time) <= asked_at
    {% if table.ttl %}and asked_at <= __f__time + {{ table.ttl }}{% endif %}
),
{{ name }} as (
    select {{ probe }}{% for input in inputs %}, {{ input }} as expected_{{ loop.index0 }}{% endfor %}
    from {{ probes }}
    left join (
        select * from {{ name }}_visible
        where place = 1 and not coalesce(__f__valid_to {{ '<=' if table.inclusive else '<' }} asked_at, false)
    ) as newest using ({{ probe }})
),
{% endmacro %}

{% macro brute_force_history(name, table, probes) %}
  {% set probe = (table.key_columns + ['asked_at']) | join(', ') %}
  {% set features = feature_store.needed_features(table.features, table.chosen) %}
  {% set aggregated = features | selectattr('aggregation', 'defined') | list %}
  {% set columns, slots = [], [] %}
  {% for feature in aggregated %}
    {% set how, step = feature_store.brute_force_aggregation(feature, probe), name ~ feature.slot %}
    {% set result = 'coalesce({}.outcome, {})'.format(step, how.nothing) if 'nothing' in how else step ~ '.outcome' %}
    {% set result = feature_store.from_summable(result, feature_store.null_like(feature.value, name ~ '_pairs')) if how.adds else result %}
    {% do columns.extend([result ~ ' as ' ~ feature.slot, '{}.tolerance as {}_tolerance'.format(step, feature.slot)]) %}
    {% do slots.extend([feature.slot, feature.slot ~ '_tolerance']) %}
{{ step }}_rows as (
    select {{ probe }}, __f__time, __f__id, {{ feature.value or 1 }} as item
    from {{ name }}_pairs
    where {{ feature.match or 1 }} is not null
    {% if feature.value and not how.keeps_nulls %}and {{ feature.value }} is not null{% endif %}
    {% if feature.window.reach %}and __f__time >= asked_at - {{ feature.window.reach }}{% endif %}
),
{{ step }}_ready as (select *{{ ', ' ~ how.using if how.using }} from {{ step }}_rows),
{{ step }} as (
    {% if how.order %}
    select {{ probe }}, item as outcome, 0 as tolerance
    from (select *, row_number() over (partition by {{ probe }} order by {{ how.order }}) as place from {{ step }}_ready) as ranked
    where place = 1
    {% else %}
    select {{ probe }}, {{ how.result }} as outcome, {{ how.tolerance or 0 }} as tolerance
    from {{ step }}_ready
    group by {{ probe }}
    {% endif %}
),
  {% endfor %}

  {% set known = table.key_columns + ['asked_at'] + slots %}
{{ name }}_0 as (
    select {{ ([probe] + columns) | join(', ') }}
    from {{ probes }}
    {% for feature in aggregated %}
    left join {{ name ~ feature.slot }} using ({{ probe }})
    {% endfor %}
),
  {% set expressions = features | selectattr('expression', 'defined') | list %}
  {% for feature in expressions %}
{{ name }}_{{ loop.index }}_operands as (
    select *{% for used in feature.uses %}, {{ feature_store.as_operand(used) }} as {{ used.name }}{% endfor %}
    from (select {{ feature_store.clean_columns(known) | join(', ') }} from {{ name }}_{{ loop.index0 }}) as cleaned
),
{{ name }}_{{ loop.index }} as (
    select
        {{ known | join(', ') }},
        {{ feature.expression.sql }} as {{ feature.slot }},
        0{% for used in feature.uses %} + coalesce({{ used.slot }}_tolerance, 0){% endfor %} as {{ feature.slot }}_tolerance
    from {{ name }}_{{ loop.index }}_operands
),
    {% do known.extend([feature.slot, feature.slot ~ '_tolerance']) %}
  {% endfor %}
{{ name }} as (
    select {{ probe }}
        {%- for feature in table.chosen %}, {{ feature.slot }} as expected_{{ loop.index0 }}, {{ feature.slot }}_tolerance as tolerance_{{ loop.index0 }}{% endfor %}
    from (select {{ feature_store.clean_columns(known) | join(', ') }} from {{ name }}_{{ expressions | length }}) as cleaned
),
{% endmacro %}

{# Whether `actual` is what brute force gives for the table's n-th listed column. #}
{% macro agrees(table, n) %}
  {% set feature = table.chosen[n] if table.features else {} %}
  {% set actual, expected, tolerance = 'actual_' ~ n, 'expected_' ~ n, 'tolerance_' ~ n %}
  case
    when {{ actual }} is not distinct from {{ expected }} then true
    {% if feature.expression %}
      {# An expression's type is unknown, so its text has to tell whether it is a number. #}
      {% set actual, expected = feature_store.as_text(actual), feature_store.as_text(expected) %}
    when translate({{ dbt.concat([actual, expected]) }}, '0123456789.eE+-', '') = ''
        then abs({{ feature_store.to_double(actual) }} - {{ feature_store.to_double(expected) }})
            < {{ tolerance }} + 1e-6 * abs({{ feature_store.to_double(expected) }})
    {% elif feature.kind and feature.kind.numeric %}
      {# A mean of intervals is rounded to microseconds. #}
    when {{ feature_store.has_type(actual, ['interval']) }}
        then abs({{ feature_store.magnitude(actual) }} - {{ feature_store.magnitude(expected) }}) < {{ tolerance }} + 2e-6
    else abs({{ feature_store.magnitude(actual) }} - {{ feature_store.magnitude(expected) }}) < {{ tolerance }}
    {% endif %}
  end
{% endmacro %}

{#
  CTEs that end in `name`: for each row of `probes` (distinct keys and times) the inputs of the newest row of
  the plain table's `rows` that is visible then. A probe that sees no row is left out.
#}
{% macro plain_values(name, table, rows, probes, strict=false) %}
  {% set select, keys, key_list = feature_store.select_sql, table.key_columns, table.key_columns | join(', ') %}
  {% set stamped = '__f__time + 1' if strict else '__f__time' %}
  {% set candidates = name ~ '_candidates' %}
  {% if table.created_column %}
    {% set ctes = feature_store.unbeaten_rows(candidates, table, rows, stamped) %}
  {% else %}
    {% set ctes = [feature_store.cte(candidates, select(['*', stamped ~ ' as visible_at'], rows), inlined=true)] %}
  {% endif %}

  {# Finding the moment first leaves ties to be broken only among rows that some probe sees. #}
  {% do ctes.extend(feature_store.newest_moments(name ~ '_moments', keys, candidates, probes)) %}
  {% set place = 'row_number() over (partition by {}, visible_at order by {}) as place'.format(key_list, feature_store.plain_order(table, 'desc nulls last')) %}
  {% set inputs = feature_store.plain_inputs(table) | list %}
  {% do return(ctes + [
    feature_store.cte(name ~ '_seen', select(keys + ['visible_at', '__f__time as stamped_at', place] + inputs, candidates, [
      'join (select distinct {0}, visible_at from {1}_moments) as moments using ({0}, visible_at)'.format(key_list, name)
    ])),
    feature_store.cte(name, select(keys + ['__f__time'] + inputs, name ~ '_moments', [
      'join {}_seen using ({}, visible_at)'.format(name, key_list),
      'where place = 1' ~ (' and __f__time <= stamped_at + {}'.format(table.ttl) if table.ttl else '')
    ]))
  ]) %}
{% endmacro %}

{# How a key's plain rows rank. #}
{% macro plain_order(table, direction) %}
  {% set columns = ['__f__time', table.created_column and '__f__created', table.event_id_column and '__f__id'] | select | list %}
  {% do return(feature_store.format_each('{} ' ~ direction, columns + feature_store.plain_inputs(table) | list) | join(', ')) %}
{% endmacro %}

{#
  CTEs that end in `name`: the rows that become visible sooner than all that outrank them. No other row is ever
  the answer. `visible_at` is the later of `earliest` and the row's creation.
#}
{% macro unbeaten_rows(name, table, rows, earliest) %}
  {% set select = feature_store.select_sql %}
  {% set visible_at = 'greatest({0}, coalesce(__f__created, {0}))'.format(earliest) if table.created_column else earliest %}
  {% set beaten_at = 'min({}) over (partition by {} order by {} rows between unbounded preceding and 1 preceding)'.format(
    visible_at, table.key_columns | join(', '), feature_store.plain_order(table, 'desc nulls last')
  ) %}
  {% do return([
    feature_store.cte(name ~ '_ranked', select(['*', visible_at ~ ' as visible_at', beaten_at ~ ' as beaten_at'], rows)),
    feature_store.cte(name, select(['*'], name ~ '_ranked', ['where beaten_at is null or visible_at < beaten_at']))
  ]) %}
{% endmacro %}

{# CTEs that end in `name`: each probe with the greatest `visible_at` of `rows` that is not after it. #}
{% macro newest_moments(name, keys, rows, probes) %}
  {% set select, join = feature_store.select_sql, feature_store.asof_join() %}
  {% if join %}
    {% do return([feature_store.cte(name, select(['probes.*', 'candidates.visible_at'], probes ~ ' as probes', [
      '{} {} as candidates'.format(join, rows),
      '    on {} and probes.__f__time >= candidates.visible_at'.format(feature_store.equal_columns('probes', 'candidates', keys))
    ]))]) %}
  {% endif %}
  {% set newest = 'max(visible_at) over (partition by {} order by __f__time) as newest'.format(keys | join(', ')) %}
  {% do return([
    feature_store.cte(name ~ '_timeline', [
      select(keys + ['visible_at as __f__time', 'visible_at'], rows), select(keys + ['__f__time', 'null'], probes)
    ]),
    feature_store.cte(name ~ '_running', select(['*', newest], name ~ '_timeline')),
    feature_store.cte(name, select(keys + ['__f__time', 'newest as visible_at'], name ~ '_running', ['where visible_at is null and newest is not null']))
  ]) %}
{% endmacro %}

{% macro aggregation__mode() %}
  {% do return({'reads': ['value'], 'numeric': false, 'value': feature_store.mode_value, 'state': feature_store.tally_state}) %}
{% endmacro %}

{#
  A value's tally changes only when one of its events arrives or expires, so it is constant over spans of a key's
  numbered moments, and the mode at a moment is the best span that covers it. Each span is cut into aligned tiles
  whose sizes are powers of two, as in a segment tree; a moment then looks at one tile of each size. That costs
  rows times the logarithm of a window's rows.
#}
{% macro mode_value(frame) %}
  {% if frame.plan.grouped %}
    {% do return(feature_store.over_tallies(frame, 'mode', 'first(case when {tally} > 0 then {value} end order by {tally} desc, {value})')) %}
  {% endif %}
  {% set plan, keys, select = frame.plan, frame.key_columns, feature_store.select_sql %}
  {% set name = '{}_mode_{}'.format(plan.name, plan.lookups | length + 1) %}
  {% set key_list = keys | join(', ') %}
  {% set present = 'where {} is not null'.format(frame.value) %}
  {# A score orders spans by tally, then by smallness of value, which is its remainder by this. #}
  {% set scale = 2 ** 32 %}

  {# A lifetime tally needs the folded events too, but not their times. #}
  {% set events, time = (plan.timeline, '__f__time') if frame.width else (plan.every_event, plan.every_time) %}
  {% set changes = [select(keys + [time ~ ' as __f__time', frame.value ~ ' as item', '1 as delta'], events, [present])] %}
  {% if frame.width %}
    {% do changes.append(select(keys + ['__f__time + ' ~ (frame.width + 1), frame.value, '-1'], events, [present])) %}
  {% endif %}
  {% do changes.append(select(keys + ['__f__time', 'null', '0'], plan.timeline, [plan.wanted and 'where ' ~ plan.wanted])) %}

  {% set sizes = ['    select cast(1 as {}) as tile_size'.format(dbt.type_bigint())] %}
  {% for level in range(1, 31) %}
    {% do sizes.append('select ' ~ 2 ** level) %}
  {% endfor %}

  {# The join to the tiles is an outer one so that no planner makes it first, by the key alone. #}
  {% set ctes = [
    feature_store.cte(name ~ '_changes', changes),
    feature_store.cte(name ~ '_tallies', select(keys + [
      '__f__time',
      'item',
      'dense_rank()' ~ feature_store.over_key(frame, '__f__time') ~ ' as moment',
      'dense_rank()' ~ feature_store.over_key(frame, 'item desc nulls last') ~ ' as smallness',
      'cast(sum(sum(delta)){} as {}) as tally'.format(feature_store.over_key(frame, '__f__time', ['item']), dbt.type_bigint())
    ], name ~ '_changes', ['group by {}, __f__time, item'.format(key_list)])),
    feature_store.cte(name ~ '_spans', select(keys + [
      'tally',
      'tally * {} + smallness as score'.format(scale),
      'moment as opens',
      'coalesce(lead(moment){}, max(moment) over (partition by {}) + 1) as closes'.format(feature_store.over_key(frame, '__f__time', ['item']), key_list)
    ], name ~ '_tallies')),
    feature_store.cte(name ~ '_sizes', sizes | join(' union all ')),
    feature_store.cte(name ~ '_candidates', select([
      '*',
      'case when side = 1 then opens + mod(tile_size - mod(opens, tile_size), tile_size) else closes - mod(closes, tile_size) - tile_size end as tile'
    ], name ~ '_spans', [
      'join {}_sizes on tile_size <= closes - opens'.format(name),
      'cross join (select 1 as side union all select 0) as sides',
      'where tally > 0'
    ])),
    feature_store.cte(name ~ '_tiles', select(keys + ['tile_size', 'tile', 'max(score) as score'], name ~ '_candidates', [
      'where tile >= opens and tile + tile_size <= closes and mod(tile, 2 * tile_size) = side * tile_size',
      'group by {}, tile_size, tile'.format(key_list)
    ])),
    feature_store.cte(name ~ '_covers', select(keys + ['__f__time', 'tile_size', 'moment - mod(moment, tile_size) as tile'], name ~ '_tallies', [
      'join (select distinct {0}, tile_size from {1}_tiles) as used using ({0})'.format(key_list, name),
      'where item is null'
    ])),
    feature_store.cte(name ~ '_best', select(keys + ['__f__time', 'mod(max(score), {}) as smallness'.format(scale)], name ~ '_covers', [
      'left join {}_tiles using ({}, tile_size, tile)'.format(name, key_list),
      'group by {}, __f__time'.format(key_list)
    ])),
    feature_store.cte(name, select(keys + ['__f__time', 'item'], name ~ '_best', [
      'join (select distinct {0}, smallness, item from {1}_tallies) as ranked using ({0}, smallness)'.format(key_list, name)
    ]))
  ] %}
  {% do plan.lookups.update({name: ctes}) %}
  {% do return(name ~ '.item') %}
{% endmacro %}

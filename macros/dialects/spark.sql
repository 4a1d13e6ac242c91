{# dbt turns ANSI mode off, so overflows are silent here unless a type is wide enough. #}

{# Casting between zoned and naive timestamps would use the session's zone, so each kind has its own way. #}
{% macro spark__to_micros(timestamp) %}
  {% set zoned = 'unix_micros(cast({} as timestamp_ltz))'.format(timestamp) %}
  {% set naive = "(cast({} as timestamp_ntz) - timestamp_ntz '1970-01-01') div interval '0.000001' second".format(timestamp) %}
  {% set text = "raise_error('a timestamp is text, whose offset a cast would drop; cast it to a timestamp first')" %}
  {% do return("case typeof({}) when 'timestamp' then {} when 'string' then {} else {} end".format(timestamp, zoned, text, naive)) %}
{% endmacro %}

{% macro spark__from_micros(micros) %}
  {% do return("timestampadd(microsecond, {}, timestamp_ntz '1970-01-01')".format(micros)) %}
{% endmacro %}

{% macro spark__is_date(timestamp) %}
  {% do return("typeof({}) = 'date'".format(timestamp)) %}
{% endmacro %}

{% macro spark__has_type(value, families) %}
  {% set patterns = {
    'boolean': 'boolean', 'integer': '[a-z]*int|void', 'decimal': 'decimal.*', 'float': 'float|double', 'text': 'string.*|(var)?char.*',
    'date': 'date', 'timestamp': 'timestamp.*', 'zoned': 'timestamp', 'interval': 'interval (day|hour|minute|second).*'
  } %}
  {% do return("(typeof({}) rlike '^({})$')".format(value, feature_store.any_pattern(patterns, families))) %}
{% endmacro %}

{% macro spark__equal_keys(label_key, table_key) %}
  {% do return(feature_store.matched_keys(label_key, table_key, label_key, table_key, false) | join(' = ')) %}
{% endmacro %}

{% macro spark__fail_with(message) %}
  {% do return('if({0} is null, true, raise_error({0}))'.format(message)) %}
{% endmacro %}

{% macro spark__zoned_type() %}
  {% do return('timestamp') %}
{% endmacro %}

{% macro spark__to_double(number) %}
  {% do return('cast(' ~ number ~ ' as double)') %}
{% endmacro %}

{# `from_json` takes its type from a constant expression, and `coalesce` widens the value to that type. #}
{% macro spark__widen_number(value) %}
  {% set type = "regexp_replace(typeof({}), '^([a-z]*int|float|decimal.*|void)$', 'double')".format(value) %}
  {% do return("coalesce({}, from_json(null, 'widened ' || {}).widened)".format(value, type)) %}
{% endmacro %}

{# A sum of bigints would wrap around. This makes integers decimals, and leaves floats as floats. #}
{% macro spark__summable(number) %}
  {% do return('(' ~ number ~ ' + 0bd)') %}
{% endmacro %}

{# No one expression takes a boolean and keeps a decimal. #}
{% macro spark__averageable(number) %}
  {% do return(feature_store.to_double(number)) %}
{% endmacro %}

{% macro spark__nan_to_null(number) %}
  {% do return('if(isnan({0}), null, {0})'.format(number)) %}
{% endmacro %}

{% macro spark__clean_value(value) %}
  {% do return("if(typeof({0}) in ('float', 'double') and cast({0} as string) = 'NaN', null, {0})".format(value)) %}
{% endmacro %}

{# No expression drops a collation while it leaves other types alone. #}
{% macro spark__uncleanable_columns(relation, names) %}
  {% set found = [] %}
  {% for name, type, _ in run_query('describe query select * from {}'.format(relation)).rows %}
    {% do found.extend([name] if name | lower in names and modules.re.search(' collate (?!UTF8_BINARY$)', type) else []) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}

{# `collect_list` has no order, and drops nulls. #}
{% macro spark__ordered_array(value, position) %}
  {% do return('sort_array(collect_list(if({0} is null, null, struct({1} as position, {0} as item)))).item'.format(value, position)) %}
{% endmacro %}

{# The hash skips nulls, so it is told where they are. #}
{% macro spark__row_checksum(columns) %}
  {% do return('cast(xxhash64({}) as decimal(20, 0))'.format(feature_store.format_each('{0}, isnull({0})', columns) | join(', '))) %}
{% endmacro %}

{#
  Without transactions, `staged` exists for as long as `target` may be half written, which tells the next run to
  rebuild. Tables are made empty and then filled: a killed CREATE TABLE AS leaves files that block the next one.
#}
{% macro spark__replace_table(target, existing, staged, sql) %}
  {% do run_query('create table {} (unused int)'.format(staged)) %}
  {% do adapter.drop_relation(make_intermediate_relation(target, '__dbt_copy')) %}
  {% do drop_relation_if_exists(existing) %}
  {% do run_query(get_create_table_as_sql(false, target, 'select * from (\n{}\n) limit 0'.format(sql))) %}
  {% call statement('main') %}
    insert overwrite {{ target }} by name {{ sql }}
  {% endcall %}
  {% do adapter.drop_relation(staged) %}
{% endmacro %}

{# Plain files have no DELETE. New rows are appended; if any must go, the table is copied without them. #}
{% macro spark__replace_rows(target, staged, sql, keys, timestamp, marker) %}
  {% set copy = make_intermediate_relation(target, '__dbt_copy') %}
  {% set added = 'select * from {} where {} is null'.format(staged, marker) %}
  {% set join = 'join {} as markers on markers.{} and {} and markers.{t} <= stored.{t}'.format(
    staged, marker, feature_store.equal_columns('markers', 'stored', keys), t=timestamp
  ) %}
  {% do run_query('create table {} like {}'.format(staged, target)) %}
  {% call statement('main') %}
    insert overwrite {{ staged }} by name {{ sql }}
  {% endcall %}
  {% if run_query('select count(*) from {} as stored semi {}'.format(target, join))[0][0] %}
    {% do run_query('create table {} like {}'.format(copy, target)) %}
    {% do run_query('insert overwrite {} select * from {} as stored anti {} union all {}'.format(copy, target, join, added)) %}
    {% do run_query('insert overwrite {} select * from {}'.format(target, copy)) %}
    {% do adapter.drop_relation(copy) %}
  {% else %}
    {% do run_query('insert into {} {}'.format(target, added)) %}
  {% endif %}
  {% do adapter.drop_relation(staged) %}
{% endmacro %}

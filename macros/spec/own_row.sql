{#
  A feature's SQL reads its own row alone. Other rows could be later than a label, and the clock or chance would
  give training and serving different values.

  Gives what `text` reads beyond its row and how to mend that, or none.
#}
{% macro beyond_own_row(text) %}
  {% set aggregates = 'any any_value approx_\\w+ arbitrary arg_?m(?:ax|in)\\w* avg bit_(?:and|or|xor) bool_(?:and|or)
    collect_\\w+ combine_aggr corr count count_(?:if|star|min_sketch) countif covar_\\w+ decimal_average entropy every
    favg first first_value fsum geomean geometric_mean group_concat histogram\\w* (?:json|variant)_group_\\w+ kahan_sum
    kurtosis\\w* last last_value list listagg lttb mad max max_by mean median min min_by mode percentile\\w* product
    quantile\\w* regr_\\w+ reservoir_quantile sem skewness some std stddev\\w* sum sum_no_overflow sumkahan
    try_(?:avg|sum) var_pop var_samp variance wavg weighted_avg xmlagg (?:array|string|bitstring|jsonb?|jsonb?_object)_agg
    (?:range|bitmap|hll|kll|theta)\\w*_agg\\w*'.split() %}
  {% set windows = 'cume_dist dense_rank lag lead nth_value ntile percent_rank rank row_number'.split() %}
  {% set generators = 'unnest (?:pos)?explode(?:_outer)? regexp_split_to_table jsonb?_array_elements\\w*'.split() %}
  {% set clocks = 'ago curdate current_localtime(?:stamp)? get_current_time(?:stamp)? getdate now sysdate timeofday today
    (?:clock|statement|transaction)_timestamp'.split() %}
  {% set chances = 'array_sample array_shuffle currval gen_random_\\w+ monotonically_increasing_id nextval rand randn
    random random_normal randstr shuffle uniform uuid uuid_generate_v[14]\\w* uuidv[47]'.split() %}
  {% set time_type = '(?:date|time(?:stamp)?(?:tz|_[ln]tz)?)' %}
  {% set one_argument = '\\((?:[^(),]|\\((?:[^()]|\\([^()]*\\))*\\))*\\)' %}

  {% set upstream = 'work it out in a model upstream, from what was known at the time of each row' %}
  {% set faults = [
    ('has a window function', 'use an `aggregation` with a `window`, or ' ~ upstream, windows, ['(?:\\)|\\bnulls) ?over\\b']),
    ('has a subquery', upstream, [], [
      '(?<!\\.)\\bselect\\b', '(?<!\\btrim)\\((?:from\\b|values\\(|(?:table|pivot|unpivot|describe|summarize) (?!is\\b)\\w)'
    ]),
    ('has an aggregate', 'declare that as a feature with an `aggregation`, or ' ~ upstream, aggregates, ['\\) ?(?:filter\\(|within group\\b)']),
    ('makes rows of its own', upstream, generators, []),
    ('reads the current time', 'use a `window` or `time_since_last`, which go by the moment asked for', clocks, [
      '(?<!\\.)\\b(?:current_(?:date|time|timestamp)|localtime|localtimestamp)\\b', '\\bunix_timestamp\\(\\)', '\\bage' ~ one_argument,
      "(?:\\b" ~ time_type ~ "\\(?|time zone|[<>]=?|\\bbetween) ?'now'", "'now' ?(?:(?:::|as) ?" ~ time_type ~ "\\b|[<>])"
    ]),
    ('draws a random or serial value', 'store that in a column upstream', chances, [])
  ] %}

  {% set code = feature_store.bare_code(text) %}
  {% for fault, mend, functions, patterns in faults %}
    {% set calls = ['\\b(?:' ~ functions | join('|') ~ ')\\('] if functions else [] %}
    {% if modules.re.search((calls + patterns) | join('|'), code) %}
      {% do return(fault ~ ", but a feature's SQL reads its own row alone; " ~ mend) %}
    {% endif %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}

{#
  `text` in one spelling: in lower case, without comments, and with no space inside or before an opening bracket.
  A quoted name is `_` unless it is called. Quoted text is empty, or 'now' if as a time it would read the clock.
#}
{% macro bare_code(text) %}
  {% set patterns, parts = feature_store.lexical_patterns(), [] %}
  {% set token = '(?s)' ~ [patterns.comment, patterns.text, patterns.name, '\\w[\\w$]*', '.'] | join('|') %}
  {% for part in modules.re.findall(token, text | lower) %}
    {% if part[:2] in ['--', '/*'] %}
      {% do parts.append(' ') %}
    {% elif modules.re.fullmatch('(?s)' ~ patterns.text, part) %}
      {% do parts.append("'now'" if part.strip("' ") in ['now', 'today', 'tomorrow', 'yesterday'] else "''") %}
    {% elif modules.re.fullmatch(patterns.name, part) %}
      {% do parts.append(' "' ~ modules.re.sub('\\W', '_', part[1:-1]) ~ '" ') %}
    {% else %}
      {% do parts.append(part) %}
    {% endif %}
  {% endfor %}
  {% set code = namespace(text=parts | join) %}
  {% for pattern, replacement in [
    ('\\s+', ' '), (' ?\\( ?', '('), (' ?\\. ?', '.'), ('"(\\w+)"\\(', '\\1('), ('"\\w+"', '_'), ('<>', '!='),
    ('([=<>~*]|like|regexp) ?(?:any|some)\\(', '\\1(')
  ] %}
    {% set code.text = modules.re.sub(pattern, replacement, code.text) %}
  {% endfor %}
  {% do return(code.text) %}
{% endmacro %}

{#
  A user's SQL in `where`, `column` or `expression`:

    text     as written
    sql      safe to put inside other SQL
    names    the columns that it names, as far as its words tell
    certain  false if it has syntax that makes names of its own, such as a lambda
#}
{% macro read_snippet(place, key, text) %}
  {% if text is not string or not text.strip() %}
    {% do feature_store.refuse(place, '`{}` takes SQL as text, not {}; write it in quotes'.format(key, text | pprint)) %}
  {% elif text | length > 10000 %}
    {% do feature_store.refuse(place, '`{}` has {} characters, over the limit of 10000; move the logic into a model upstream'.format(key, text | length)) %}
  {% endif %}
  {% set fault = feature_store.beyond_own_row(text) %}
  {% if fault %}
    {% do feature_store.refuse(place, '`{}` {}'.format(key, fault)) %}
  {% endif %}

  {% set patterns = feature_store.lexical_patterns() %}
  {% set quoted = patterns.name %}
  {% set type_name = '\\w+(?:\\s+(?:precision|varying|with(?:out)?\\s+time\\s+zone))?' %}
  {% set not_names = [
    patterns.comment, patterns.text,
    "\\binterval\\s*(?:'[^']*'|-?[0-9]+|\\([^()]*\\)|\\w+)\\s*(?:year|month|week|day|hour|minute|(?:milli|micro)?second)s?\\b",
    "(?:\\b(?:timestamp|time)\\s+with(?:out)?\\s+time\\s+zone|\\bat\\s+time\\s+zone|\\w+)\\s*" ~ patterns.text,
    '\\bat\\s+time\\s+zone\\b', '\\bsimilar\\s+to\\b', '\\bis\\s+(?:not\\s+)?unknown\\b',
    '\\bextract\\s*\\(\\s*\\w+',
    '\\b(?:date|timestamp)_?(?:add|diff)\\s*\\(\\s*(?:year|quarter|month|week|day|hour|minute|second)\\s*,',
    '(?:\\bas\\s|::|\\bcollate\\s)\\s*(?:' ~ quoted ~ '|' ~ type_name ~ ')',
    '\\.\\s*(?:' ~ quoted ~ '|\\w+)', '\\w+\\s*\\(', '[0-9]\\w*'
  ] %}
  {% set keywords = 'all and any array between both case current_date current_time current_timestamp current_user
    distinct div else end escape false for from glob ilike in interval is isnull leading like localtime
    localtimestamp not notnull null or placing regexp rlike some symmetric then trailing true when'.split() %}
  {% set name = quoted ~ '|[^\\W0-9][\\w$]*' %}
  {% set names = [] %}
  {% for word in modules.re.findall('(?is)' ~ (not_names + [name]) | join('|'), text) | unique
    if modules.re.fullmatch(name, word) and word | lower not in keywords %}
    {% do names.append(word) %}
  {% endfor %}

  {% do return({
    'text': text,
    'sql': text if feature_store.is_name(text) else '(' ~ text.strip() ~ ('\n)' if '--' in text else ')'),
    'names': names,
    'certain': not modules.re.search('(?i)->|=>|:=|[\\[{$]|\\b(lambda|select|over|interval)\\b', text)
  }) %}
{% endmacro %}

{# Regular expressions, without groups, for this warehouse's comments, quoted text and quoted names. #}
{% macro lexical_patterns() %}
  {% set quote = adapter.quote('name')[0] %}
  {% set escaped, raw = "'(?:[^'\\\\]|\\\\.|'')*'", "'(?:[^']|'')*'" %}
  {% set texts = [raw, '\\b[eE]' ~ escaped, '\\$\\$.*?\\$\\$', '\\$\\w+\\$.*?\\$\\w+\\$']
    if dbt.escape_single_quotes("'") | trim == "''" else [escaped, "\\b[rR]'[^']*'"] %}
  {% do texts.extend([] if quote == '"' else ['"(?:[^"\\\\]|\\\\.)*"']) %}
  {% do return({
    'comment': '--[^\\n]*|/\\*(?:/\\*.*?\\*/|.)*?\\*/',
    'text': '(?:' ~ texts | join('|') ~ ')',
    'name': '{0}(?:[^{0}]|{0}{0})+{0}'.format(quote)
  }) %}
{% endmacro %}

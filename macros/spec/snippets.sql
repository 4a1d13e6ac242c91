{#
  A user's SQL in `where`, `column` or `expression`:

    text     as written
    sql      safe to put inside other SQL
    names    the columns that it names, as far as its words tell
    certain  false if it has syntax that makes names of its own, such as a lambda
#}
{% macro read_snippet(place, key, text) %}
  {% if text is not string or not text.strip() %}
    {% do feature_store.refuse(place, '`{}` takes SQL as text, not {!r}; write it in quotes'.format(key, text)) %}
  {% elif text | length > 10000 %}
    {% do feature_store.refuse(place, '`{}` has {} characters, over the limit of 10000; move the logic into a model upstream'.format(key, text | length)) %}
  {% endif %}

  {% set quoted = '{0}(?:[^{0}]|{0}{0})+{0}'.format(adapter.quote('name')[0]) %}
  {% set type_name = '\\w+(?:\\s+(?:precision|varying|with(?:out)?\\s+time\\s+zone))?' %}
  {% set in_text = "(?:[^']|'')*" if dbt.escape_single_quotes("'") | trim == "''" else "(?:[^'\\\\]|\\\\.)*" %}
  {% set not_names = [
    '--[^\\n]*', '/\\*.*?\\*/',
    "\\binterval\\s*(?:'[^']*'|-?[0-9]+|\\([^()]*\\)|\\w+)\\s*(?:year|month|week|day|hour|minute|(?:milli|micro)?second)s?\\b",
    "(?:\\b(?:timestamp|time)\\s+with(?:out)?\\s+time\\s+zone|\\bat\\s+time\\s+zone|\\w+)?\\s*'" ~ in_text ~ "'",
    '\\bat\\s+time\\s+zone\\b', '\\bsimilar\\s+to\\b', '\\bis\\s+(?:not\\s+)?unknown\\b',
    '\\bextract\\s*\\(\\s*\\w+',
    '\\b(?:date|timestamp)_?(?:add|diff)\\s*\\(\\s*(?:year|quarter|month|week|day|hour|minute|second)\\s*,',
    '(?:\\bas\\s|::|\\bcollate\\s)\\s*(?:' ~ quoted ~ '|' ~ type_name ~ ')',
    '\\.\\s*(?:' ~ quoted ~ '|\\w+)', '\\w+\\s*\\(', '[0-9]\\w*'
  ] %}
  {% set keywords = 'all and any array between both case current_date current_time current_timestamp current_user
    distinct div else end escape false for from glob ilike in interval is isnull leading like localtime
    localtimestamp not notnull null or placing regexp rlike some symmetric then trailing true when'.split() %}
  {# Double quotes that do not make a name make a string. #}
  {% set pattern = '(?is)' ~ not_names | join('|') ~ '|(' ~ quoted ~ '|\\w[\\w$]*)|"[^"]*"' %}
  {% set names = [] %}
  {% for word in modules.re.findall(pattern, text) | select | unique if word | lower not in keywords %}
    {% do names.append(word) %}
  {% endfor %}

  {% do return({
    'text': text,
    'sql': text if feature_store.is_name(text) else '(' ~ text.strip() ~ ('\n)' if '--' in text else ')'),
    'names': names,
    'certain': not modules.re.search('(?i)->|=>|:=|[\\[{$]|\\b(lambda|select|over|interval)\\b', text)
  }) %}
{% endmacro %}

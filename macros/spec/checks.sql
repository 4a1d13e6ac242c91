{# `place` is the model and what in it is at fault; `problem` ends with the mend. #}
{% macro refuse(place, problem) %}
  {% do exceptions.raise_compiler_error(place ~ ': ' ~ problem) %}
{% endmacro %}

{# For errors that dbt fails to show: those of a batch, and those of a model whose meta has a key that is not text. #}
{% macro refuse_aloud(place, problem) %}
  {% do print(place ~ ': ' ~ problem) %}
  {% do feature_store.refuse(place, problem) %}
{% endmacro %}

{% macro check_keys(place, given, allowed) %}
  {% if given is not mapping %}
    {% do feature_store.refuse(place, 'expected a mapping with keys among {}, not {}'.format(allowed | join(', '), given | pprint)) %}
  {% endif %}
  {% for key in given if key not in allowed %}
    {% if key is sameas true or key in ['on', 'true'] %}
      {% do feature_store.refuse_aloud(place, "'on' is not a key (YAML reads `on:` as true); use `column:`") %}
    {% endif %}
    {% do feature_store.refuse(place, "unknown key '{}'; use one of {}".format(key, allowed | join(', '))) %}
  {% endfor %}
{% endmacro %}

{% macro as_list(value) %}
  {% do return(value | list if value is sequence and value is not string and value is not mapping else [value]) %}
{% endmacro %}

{# A window or a ttl, in microseconds. #}
{% macro duration_micros(place, key, text) %}
  {% if text is not string or not modules.re.fullmatch('[0-9]{1,18}[smhd]', text) or text[:-1] | int == 0 %}
    {% do feature_store.refuse(place, "{} '{}' is not valid; use s, m, h or d after a whole number above 0, as in '7d'".format(key, text)) %}
  {% endif %}
  {% set seconds = text[:-1] | int * {'s': 1, 'm': 60, 'h': 3600, 'd': 86400}[text[-1]] %}
  {% if seconds > 36500 * 86400 %}
    {% do feature_store.refuse(place, "{0} '{1}' is longer than the limit of 36500d; shorten it, or leave out `{0}` for no limit".format(key, text)) %}
  {% endif %}
  {% do return(seconds * 1000000) %}
{% endmacro %}

{# Twelve hexadecimal digits that stand for any JSON value. #}
{% macro fingerprint(value) %}
  {% do return(local_md5(tojson(value, sort_keys=true))[:12]) %}
{% endmacro %}

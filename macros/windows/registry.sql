{#
  A kind of window is one file, with a macro that is found by its name:

    window__<word>(place, text)             reads a `window` whose text starts with that word; `window__sliding` reads
                                            those that name no other kind
    window_key__<key>(place, value, window) reads a key of the feature that changes its window

  Each returns a window:

    reach        how many microseconds back it can see; none if it sees all events, so that latest models keep a state
    holds        a macro from a frame, an event's time and a moment that is not before it to the condition that the
                 window then holds the event; none if it always does
    on_timeline  its form of each operation in plans/operations.sql, for the timeline plan
#}
{% macro read_window(place, given, text) %}
  {% set named = feature_store['window__' ~ (text | string).split('_')[0]] %}
  {% set windows = [
    feature_store.lifetime_window() if given.get('window') is none
    else named(place, text) if named is defined
    else feature_store.window__sliding(place, text)
  ] %}
  {% for key in feature_store.window_keys(given) %}
    {% do windows.append(feature_store['window_key__' ~ key](place, given[key], windows[-1])) %}
  {% endfor %}
  {% do return(windows[-1]) %}
{% endmacro %}

{# The keys of a feature that change its window, in the order in which they apply. #}
{% macro window_keys(given) %}
  {% set keys = [] %}
  {% for key in given if feature_store['window_key__' ~ key] is defined %}
    {% do keys.append(key) %}
  {% endfor %}
  {% do return(keys | sort) %}
{% endmacro %}

{# `sql` if the frame's window at `moment` holds an event at `time`, else null. #}
{% macro if_in_window(frame, time, moment, sql) %}
  {% do return('case when {} then {} end'.format(frame.window.holds(frame, time, moment), sql) if frame.window.holds else sql) %}
{% endmacro %}

{# How far back the windows of `features` see, lifetimes aside. #}
{% macro widest_window(features) %}
  {% do return((features | selectattr('aggregation', 'defined') | map(attribute='window.reach') | select | list + [0]) | max) %}
{% endmacro %}

{% macro lifetime_features(features) %}
  {% do return(features | selectattr('aggregation', 'defined') | selectattr('window.reach', 'none') | list) %}
{% endmacro %}

{#
  In a `grouped` plan a frame's rows are pairs: a probe, whose time is `__f__probe`, and an event that is not after
  it. A probe without events has one pair of nulls. Aggregations ask for aggregates over each probe's pairs.
#}

{# `sql` on the pairs whose event is in the window, and null on the others. #}
{% macro if_paired(frame, sql) %}
  {% do return('case when __f__probe - __f__time <= {} then {} end'.format(frame.width, sql) if frame.width else sql) %}
{% endmacro %}

{#
  The aggregate `sql` over the distinct `{value}`s of a probe's events, each with its `{tally}` in the window, which
  may be 0. It is null without values. Unlike DISTINCT aggregates, an input's features share these tallies.
#}
{% macro over_tallies(frame, role, sql) %}
  {% set number = frame.plan.tallied | length + 1 %}
  {% set stage = frame.plan.tallied.setdefault(frame.value, {'tallies': 'tallies_' ~ number, 'results': 'results_' ~ number}) %}
  {% set tally = feature_store.plan_column(frame, stage.tallies, 'count', 'count({})'.format(feature_store.if_paired(frame, frame.value))) %}
  {% do return(feature_store.plan_column(frame, stage.results, role, sql.format(value=frame.value, tally=tally))) %}
{% endmacro %}

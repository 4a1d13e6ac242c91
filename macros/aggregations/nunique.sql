{% macro aggregation__nunique() %}
  {% do return({'reads': ['value'], 'numeric': true, 'value': feature_store.nunique_value, 'state': feature_store.tally_state}) %}
{% endmacro %}

{#
  A value's events form runs, broken by gaps longer than the window. The value is in the window while one of its
  runs is open, or if a run's last event is in the window; never both. So it takes only sums of marks.
#}
{% macro nunique_value(frame) %}
  {% if frame.plan.grouped %}
    {% do return('coalesce({}, 0)'.format(feature_store.over_tallies(frame, 'nunique', 'count(nullif({tally}, 0))'))) %}
  {% endif %}
  {% set by_value = feature_store.over_key(frame, '__f__time', [frame.value]) %}
  {% set previous = feature_store.plan_column(frame, 'mark', 'previous', 'lag(__f__time)' ~ by_value) %}
  {% if frame.width is none %}
    {% do feature_store.keep_moment(frame, 'min', frame.value, [frame.value]) %}
    {% do return(feature_store.running(frame, 'frame', 'count', 'case when {} is null then {} end'.format(previous, frame.value))) %}
  {% endif %}

  {% set following = feature_store.plan_column(frame, 'mark', 'next', 'lead(__f__time)' ~ by_value) %}
  {% set mark = feature_store.to_double('case when {} is null or {} <= {} then 0 else 1 end') %}
  {% set opens = feature_store.plan_column(frame, 'pick', 'opens', mark.format(frame.value, '__f__time - ' ~ previous, frame.width)) %}
  {% set closes = feature_store.plan_column(frame, 'pick', 'closes', mark.format(frame.value, following ~ ' - __f__time', frame.width)) %}
  {% do return('cast({} + {} as {})'.format(
    feature_store.running(frame, 'frame', 'sum', opens ~ ' - ' ~ closes), feature_store.fold(frame, 'sum', closes), dbt.type_bigint()
  )) %}
{% endmacro %}

{# The distinct values, and how often each occurs. #}
{% macro tally_state(frame) %}
  {% set groups = frame.key_columns + [frame.value] %}
  {% do return({
    'rows': feature_store.select_sql(groups + ['count(*) as tally'], frame.events, [
      'where {} is not null'.format(frame.value), 'group by ' ~ groups | join(', ')
    ]),
    'parts': feature_store.ordered_arrays([frame.value, 'tally'], frame.value) | map(attribute='non_null') | list
  }) %}
{% endmacro %}

{# States that several aggregations keep. #}

{# How many values there are, and the sum of `number`, their summable form. #}
{% macro total_state(frame, number) %}
  {% do return({'parts': ['nullif(count({}), 0)'.format(frame.value), feature_store.from_summable('sum({})'.format(number), frame.value_type)]}) %}
{% endmacro %}

{# The time, id and value of the 'first' or 'last' matching event. #}
{% macro picked_state(frame, end) %}
  {%- set rows %}
    select *, row_number(){{ feature_store.over_key(frame, feature_store.event_order(frame, end)) }} as place
    from {{ frame.events }}
    {%- if frame.match %}
    where {{ frame.match }} is not null
    {%- endif %}
  {%- endset %}
  {% set id = frame.id or 'cast(null as {})'.format(dbt.type_bigint()) %}
  {% do return({'rows': rows, 'one_row': 'place = 1', 'parts': ['__f__time', id, frame.value]}) %}
{% endmacro %}

{# The distinct values, and how often each occurs. #}
{% macro tally_state(frame) %}
  {%- set rows %}
    select {{ frame.key_columns | join(', ') }}, {{ frame.value }}, count(*) as tally
    from {{ frame.events }}
    where {{ frame.value }} is not null
    group by {{ frame.key_columns | join(', ') }}, {{ frame.value }}
  {%- endset %}
  {% do return({'rows': rows, 'parts': [feature_store.ordered_array(frame.value, frame.value), feature_store.ordered_array('tally', frame.value)]}) %}
{% endmacro %}

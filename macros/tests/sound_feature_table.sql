{% test sound_feature_table(model, columns=none, ephemeral=none) %}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% do feature_store.prepare_plan() %}
  {% set table = feature_store.read_tested_table(model) %}
  {% set keys = table.key_columns %}

{# `versions` has one row for each different content. A retry may be stamped later, so its time is no content. #}
with {{ feature_store.received_rows('received', table) }}
{% if table.features %}
versions as (
    select distinct {{ (keys + ['__f__id'] + feature_store.feature_inputs(table.features) | list) | join(', ') }} from received
),
  {% set checks = {'event id is repeated with different contents': keys + ['__f__id']} %}
{% else %}
  {% set identity = feature_store.identity_columns(table) %}
  {% set compared = identity + feature_store.names_except(feature_store.as_list(columns), identity) if columns else ['*'] %}
contents as (select distinct {{ compared | join(', ') }} from received_all),
{{ feature_store.received_rows('versions', dict(table, relation='contents', valid_to=none, snapshot=none)) }}
  {% set checks = {
    'tied rows disagree': keys + ['__f__time', '__f__created', '__f__id'],
    'event id is repeated with different contents': keys + ['__f__id']
  } %}
{% endif %}

{% for identity in checks.values() %}
conflicts_{{ loop.index }} as (
    select {{ identity | join(', ') }} from versions
    {% if loop.last %}where __f__id is not null{% endif %}
    group by {{ identity | join(', ') }}
    having count(*) > 1
),
{% endfor %}

judged as (
    select received.*, case
        when {{ feature_store.any_null(feature_store.format_each('received.{}', keys)) }} then 'key is null'
        when received.__f__time is null then 'timestamp is null'
        when received.__f__time > {{ feature_store.now_micros() }} + {{ feature_store.day_micros() }} then 'timestamp is over a day ahead'
        {% for problem in checks %}
        when conflicts_{{ loop.index }}.{{ keys[0] }} is not null then '{{ problem }}'
        {% endfor %}
    end as problem
    from received
    {% for identity in checks.values() %}
      {% set conflicts = 'conflicts_' ~ loop.index %}
    left join {{ conflicts }}
        on {{ feature_store.equal_columns('received', conflicts, keys) }}
        {% for column in identity[keys | length:] %}
        and received.{{ column }} is not distinct from {{ conflicts }}.{{ column }}
        {% endfor %}
    {% endfor %}
)

select
    problem,
    {{ feature_store.key_text(keys) }} as entity_key,
    {{ feature_store.from_micros('__f__time') }} as stamped_at,
    __f__id as event_id
from judged
where problem is not null
{% endtest %}

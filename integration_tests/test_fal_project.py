"""A project written for fal's dbt_feature_store runs unchanged."""

from datetime import date, datetime

import pytest

SCHEMA = """
version: 2
sources:
  - name: dbt_bike
    schema: "{{ target.schema }}"
    tables:
      - name: trips
      - name: bike_is_winner
        meta:
          fal:
            feature_store:
              entity_column: bike_id
              timestamp_column: date
models:
  - name: bike_duration
    meta:
      owner: cycling
      fal:
        feature_store:
          entity_column: bike
          timestamp_column: start_date
"""
LABEL = "{'table': source('dbt_bike', 'bike_is_winner'), 'columns': ['is_winner']}"
MODELS = {
    "bike_duration": "select * from {{ source('dbt_bike', 'trips') }}",
    "in_subquery": f"""
        SELECT * FROM (
          {{{{ feature_store.create_dataset({LABEL}, [
            {{'table': ref('bike_duration'), 'columns': ['duration', 'trips']}}
          ]) }}}}
        ) AS dataset""",
    "listed_twice": f"""
        {{{{ feature_store.create_dataset({LABEL}, [
          {{'table': ref('bike_duration'), 'columns': ['duration']}},
          {{'table': ref('bike_duration'), 'columns': ['trips']}}
        ]) }}}}""",
    "from_ctes": """
        WITH labels AS (SELECT * FROM {{ source('dbt_bike', 'bike_is_winner') }}),
        features AS (SELECT * FROM {{ ref('bike_duration') }})
        {{ feature_store.create_dataset(
          {'table': 'labels', 'columns': ['is_winner'],
           'entity_column': 'bike_id', 'timestamp_column': 'date'},
          [{'table': 'features', 'columns': ['duration', 'trips'],
            'entity_column': 'bike', 'timestamp_column': 'start_date'}]
        ) }}""",
    "from_blocks": """
        WITH f AS (
          SELECT *,
            {{ feature_store.next_timestamp('bike + 0', 'cast(start_date as timestamp)') }} AS next_date
          FROM {{ ref('bike_duration') }}
        )
        SELECT duration, trips, is_winner, bike_id, l.date
        FROM {{ source('dbt_bike', 'bike_is_winner') }} l LEFT JOIN f ON
        {{ feature_store.label_feature_join(
          'l.bike_id * 2', 'l.date', 'f.bike + f.bike', 'f.start_date', 'f.next_date') }}
        """,
    "from_zoned_blocks": """
        WITH f AS (
          SELECT *, {{ feature_store.next_timestamp(['bike', 'bike * 2'], 'zoned') }} AS next_date
          FROM {{ ref('bike_duration') }}
        )
        SELECT duration, trips, is_winner, bike_id, l.date
        FROM {{ source('dbt_bike', 'bike_is_winner') }} l LEFT JOIN f ON
        {{ feature_store.label_feature_join(
          ['bike_id', '1'], 'l.date', ['bike', '1'], 'zoned', 'next_date') }}
        """,
    "latest": """
        {{ feature_store.latest_timestamp({'table': ref('bike_duration'), 'columns': ['duration']}) }}""",
}


def day(number):
    return date(2022, 3, number)


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    trips = [(1, 1, 10, 1), (1, 3, 30, 3), (2, 2, 20, 2)]
    project.load(
        "trips",
        {"bike": "int", "start_date": "date", "zoned": "timestamptz", "duration": "int", "trips": "int"},
        [(bike, day(n), datetime(2022, 3, n), *values) for bike, n, *values in trips],
    )
    project.load(
        "bike_is_winner",
        {"bike_id": "int", "date": "date", "is_winner": "bool"},
        [(1, day(1), False), (1, day(3), True), (1, day(4), False), (2, day(9), True), (3, day(9), False)],
    )
    project.write("models/schema.yml", SCHEMA)
    for name, sql in MODELS.items():
        project.write(f"models/{name}.sql", sql)
    project.dbt("run")
    return project


@pytest.mark.parametrize(
    "name", ["in_subquery", "listed_twice", "from_ctes", "from_blocks", "from_zoned_blocks"]
)
def test_training_set(built, name):
    rows = sorted(built.rows(name, private=True), key=lambda row: (row["bike_id"], row["date"]))
    assert list(rows[0]) == ["duration", "trips", "is_winner", "bike_id", "date"]
    assert [tuple(row.values()) for row in rows] == [
        (None, None, False, 1, day(1)),
        (10, 1, True, 1, day(3)),
        (30, 3, False, 1, day(4)),
        (20, 2, True, 2, day(9)),
        (None, None, False, 3, day(9)),
    ]


def test_latest_has_the_columns_that_users_select(built):
    rows = built.query("select __f__entity, __f__timestamp, duration from latest order by 1")
    assert [tuple(row.values()) for row in rows] == [
        (1, datetime(2022, 3, 3), 30),
        (2, datetime(2022, 3, 2), 20),
    ]

"""Shows the flights example once `dbt build` has run: training rows, then live lookups."""

from pathlib import Path

import duckdb
import pandas as pd
from dbt_feature_store import FeatureEngine

HERE = Path(__file__).parent

TRAINING_ROWS = """
    select predicted_at, tailnum, origin, plane_last_delay, airport_departures_1h, temp, dep_delay
    from nyc13_training_set order by predicted_at desc, flight_id limit 5
"""


def show(engine: FeatureEngine, entity: str, **arguments: object) -> None:
    print(f"\n  {entity}:", ", ".join(f"{name}={value}" for name, value in arguments.items()))
    for name, value in engine.get_online_features(entity, **arguments).items():
        print(f"    {name:<20}{round(value, 2) if isinstance(value, float) else value}")


def main(project: Path, database: Path) -> None:
    print(
        "\nTraining rows: the features an hour before each scheduled departure, and the delay to predict.\n"
    )
    with duckdb.connect(database, read_only=True) as connection:
        print(connection.execute(TRAINING_ROWS).df().to_string(index=False))

    # The flights are from 2013, so time is that of the newest event, not of the wall clock.
    engine = FeatureEngine.from_dbt(project, offline_path=None, clock="event")
    print("\nServed from the build:")
    show(engine, "airport", origin="JFK")

    flights = pd.read_csv(HERE / "later_departures.csv", parse_dates=["departed_at"]).to_dict("records")
    for flight in flights:
        engine.update(flight, source="nyc13_departures")
    last = flights[-1]
    print(f"\nAfter the next {len(flights)} departures, which the build has not seen:")
    show(engine, "airport", origin="JFK")
    show(engine, "airport_carrier", origin=last["origin"], carrier=last["carrier"])
    show(engine, "plane", tailnum=last["tailnum"])

    print("\nFour hours on, with nothing new: short windows have emptied, and the weather has expired.")
    show(engine, "airport", origin="JFK", as_of=last["departed_at"] + pd.Timedelta(hours=4))


if __name__ == "__main__":
    main(HERE.parent, HERE.parent / "feature_store.duckdb")

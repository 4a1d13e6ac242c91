"""Stores that earlier releases wrote open whole, and take more events."""

import pytest
from brute_force import History
from engines import history, hour, restored, row
from released_stores import (
    EVERY_AGGREGATION,
    STORES,
    assert_answers,
    event,
    expected_in,
    records_gained,
    unpacked,
)


@pytest.mark.parametrize(("name", "gained"), list(zip(STORES, [2, 1, 0, 1], strict=True)))
def test_a_store_of_0_1_1(tmp_path, name, gained):
    expected, (features, options) = expected_in(unpacked(name, tmp_path)), STORES[name]
    with restored(*features, path=tmp_path / "store", **options) as fe:
        assert_answers(fe, expected["lookups"])
        assert records_gained(fe, expected["history"]) == 0
        fe.update_many(map(event, expected["further_events"]))
        assert_answers(fe, expected["later_lookups"])
    fe = restored(*features, path=tmp_path / "store", **options)
    assert_answers(fe, expected["later_lookups"])
    assert records_gained(fe, expected["history"]) == gained


def test_a_store_of_0_1_0(tmp_path):
    """It was killed with a snapshot at 40 events, 55 in Parquet and 5 more in the log."""
    events = [row(at / 2, None if at % 7 == 3 else float(at * at % 11)) for at in range(61)]
    metas = [
        {"name": feature.name, "aggregation": feature.aggregation, "column": "x", "window": feature.window}
        for feature in EVERY_AGGREGATION
    ]
    meta = {"entity_column": "k", "timestamp_column": "ts", "features": metas}
    with restored(*EVERY_AGGREGATION, path=unpacked("from_0.1.0", tmp_path)) as fe:
        assert fe.update(events[-1])["user"] == History(meta, events, ties="arrival").at(("a",), hour(30))
        assert history(fe, "count_ever") == list(range(1, 62))

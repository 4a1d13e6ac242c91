"""The received events in a store that release 0.1.1 wrote go on counting."""

import pytest
from dbt_feature_store import FeatureEngine
from released_stores import SECOND_BUILD, assert_answers, build, event, expected_in, records_gained, unpacked

pytestmark = pytest.mark.only("duckdb")


def test_received_and_kept_rows(project, tmp_path):
    expected = expected_in(unpacked("received", tmp_path))
    build(project, SECOND_BUILD)

    def engine():
        return FeatureEngine.from_dbt(project.path, offline_path=tmp_path / "store", clock="event")

    with engine() as fe:
        assert_answers(fe, expected["lookups"])
        assert records_gained(fe, expected["history"]) == 0
        fe.update_many(map(event, expected["further_events"]))
        assert_answers(fe, expected["later_lookups"])
    assert_answers(engine(), expected["later_lookups"])

"""The HTTP server's endpoints and refusals."""

import json

import pytest
from dbt_feature_store import FeatureEngine, StoreError, explain, list_features, verify
from servers import Server
from shop import HOUR, KEYED, START, copy_of, latest_of

EVENTS = "/events?source=events"
AS_OF = f"as_of={(START + 102 * HOUR).isoformat()}Z"


@pytest.fixture(scope="module")
def served(built_shop, tmp_path_factory):
    return copy_of(built_shop, tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def server(served):
    with Server(served) as server:
        yield server


def event(user, id="x", **changes):
    return {"id": id, "user_id": user, "ts": str(START + 110 * HOUR), "kind": "buy", "price": 2.5} | changes


def count(server, user):
    return server.get(f"/features/user?user_id={user}")["events"]


def test_lookups(server):
    one = {"events": 4, "spent_2h": 70, "spent_1d": 70, "dearest": 40, "per_event": 17.5, "tier": "gold"}
    assert server.get(f"/features/user?user_id=1&{AS_OF}") == one
    assert server.get("/features/user?user_id=1")["spent_1d"] == 0
    many = server.post(f"/features/user?{AS_OF}", [{"user_id": user} for user in (2, 1, 99)])
    assert ([answer["events"] for answer in many], many[1]) == ([1, 4, 0], one)


def test_events_are_answered_as_update_answers(server, served):
    engine = FeatureEngine.from_dbt(served.path, offline_path=None)
    rows = [event(10), event(10), event(10, "y"), event(None)]
    answers = [server.post(EVENTS, rows[0]), *server.post(EVENTS, rows[1:])]
    assert answers == [engine.update(row, source="events") for row in rows]
    assert (count(server, 10), server.post(EVENTS, [])) == (2, [])


def test_a_list_with_a_bad_event_is_refused_whole(server):
    status, answer = server.request("POST", EVENTS, [event(11), event(11, "y", price="dear")])
    assert (status, count(server, 11)) == (400, 0)
    assert "price" in answer["error"]


@pytest.mark.parametrize(
    ("user", "price", "text"), [(2**63 - 1, "inf", "Infinity"), (16, "-inf", "-Infinity")]
)
def test_json_stays_valid(server, user, price, text):
    assert server.post(EVENTS, event(user, price=price))["user"]["dearest"] == text


@pytest.mark.parametrize(("path", "allowed"), [("/features/user", "GET, HEAD, POST"), ("/events", "POST")])
def test_a_refused_method_lists_the_others(server, path, allowed):
    with server.connect() as connection:
        connection.request("PUT", path)
        response = connection.getresponse()
        assert (response.status, response.getheader("Allow")) == (405, allowed)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/features/nobody?user_id=1", None, 404, "use one of user"),
        ("GET", "/features/user", None, 400, "user_id"),
        ("GET", "/features/user?user_id=1&self=1&entity=1", None, 400, "self"),
        ("GET", "/features/user?user_id=1%20or%201", None, 400, "'1 or 1'"),
        ("GET", "/features/user?user_id=1&user_id=2", None, 400, "repeats"),
        ("GET", "/features/user?user_id=%ff", None, 400, "UTF-8"),
        ("GET", "/features/user?user_id=1&as_of=2001-01-01", None, 400, "create_dataset"),
        ("POST", "/features/user", {"user_id": 1}, 400, "a list of keys"),
        ("POST", "/features/user", [{"user_id": [1]}], 400, "[1]"),
        ("POST", "/features/user?asof=1", [], 400, "'asof'"),
        ("POST", "/events", event(12), 400, "source"),
        ("POST", EVENTS, "{", 400, "not valid JSON"),
        pytest.param("POST", EVENTS, "[" * 100_000, 400, "not valid JSON", id="deep"),
        ("POST", EVENTS, [event(12), 7], 400, "event 1"),
        ("POST", EVENTS, event(12, ts="2999-01-01"), 400, "ahead of now"),
        ("POST", EVENTS, event(12, price={}), 400, "price"),
        ("POST", EVENTS, event(12, "\ud800"), 400, "column 'id'"),
        ("POST", EVENTS, {"ts": str(START), "user": 12}, 400, "user_id"),
        ("GET", "/events", None, 405, "Method"),
        ("GET", "/docs", None, 404, "Not Found"),
    ],
)
def test_bad_input_is_refused_with_its_cause(server, method, path, body, status, cause):
    found, answer = server.request(method, path, body)
    assert (found, count(server, 12)) == (status, 0)
    assert cause in answer["error"]


@pytest.mark.parametrize(
    "header",
    [
        ("Origin", "https://example.com"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
        ("Host", "example.com"),
    ],
)
def test_a_web_page_can_neither_post_nor_read(server, header):
    asked = [
        ("POST", EVENTS, event(13)),
        ("POST", "/refresh", None),
        ("GET", "/features/user?user_id=1", None),
    ]
    assert [server.request(*request, [header])[0] for request in asked] == [403] * 3
    assert count(server, 13) == 0


def test_a_number_keeps_the_digits_that_a_double_would_lose(shop):
    columns = {"id": "int", "account": "decimal", "ts": "timestamp", "owed": "int"}
    shop.source("debts", columns, [], KEYED | {"entity": "account", "entity_column": "account"})
    shop.model("debts_latest", latest_of("source('raw', 'debts')", columns=["owed"]))
    shop.dbt("run", "--select", "debts_latest")
    with Server(shop) as server:
        debt = f'{{"id": 1, "account": 1234567890123456.78, "ts": "{START + 110 * HOUR}", "owed": 5}}'
        server.post("/events?source=debts", debt)
        assert server.get("/features/account?account=1234567890123456.78") == {"owed": 5}
        long = json.dumps(event(1)).replace("2.5", "99.1000000000000000001")
        assert server.post(EVENTS, long)["user"]["dearest"] == 99.1


def test_a_form_is_not_an_event(server):
    assert server.request("POST", EVENTS, event(13), [("Content-Type", "text/plain")])[0] == 415


def test_a_large_body_is_refused_before_it_is_sent(server):
    assert server.request("POST", EVENTS, None, [("Content-Length", "10000001")])[0] == 413
    assert server.post(EVENTS, "[]".ljust(10_000_000)) == []


def test_a_chunked_body_is_refused_once_it_is_too_large(server):
    unfinished = b"%x\r\n" % 20_000_000 + b" " * 10_000_001
    assert server.request("POST", EVENTS, unfinished, [("Transfer-Encoding", "chunked")])[0] == 413


def test_a_failed_refresh_leaves_the_old_build_serving(server, served):
    served.query("alter table spending_latest rename to hidden")
    status, answer = server.request("POST", "/refresh")
    served.query("alter table hidden rename to spending_latest")
    assert (status, count(server, 1)) == (503, 4)
    assert "dbt build" in answer["error"] and server.get("/health")["status"] == "degraded"
    assert set(server.post("/refresh")) == {"kept", "superseded"}
    assert server.get("/health")["status"] == "ok"


def test_health_metrics_and_description(server):
    server.post(EVENTS, event(14))
    spending = server.get("/health")["tables"]["spending"]
    assert spending["newest_event"] == f"{(START + 110 * HOUR).isoformat()}Z"
    assert 90 * 3600 < spending["age_seconds"] < 92 * 3600
    metrics = dict(line.rsplit(" ", 1) for line in server.get("/metrics").splitlines())
    assert float(metrics["feature_store_events_total"]) >= 1
    assert float(metrics['feature_store_request_seconds_count{endpoint="post_events",status="200"}']) >= 1
    assert float(metrics['feature_store_data_age_seconds{table="spending"}']) > 90 * 3600
    paths = server.get("/openapi.json")["paths"]
    assert set(paths) == {"/events", "/features/{entity}", "/refresh", "/health", "/metrics"}
    assert "source" in json.dumps(paths["/events"]["post"]["parameters"])


def test_others_read_while_it_runs_but_none_writes(server, served):
    server.post(EVENTS, event(15))
    engine = FeatureEngine.from_dbt(served.path)
    assert engine.get_online_features("user", user_id=15)["events"] == 1
    assert explain("user", "events", {"user_id": 15}, project_dir=served.path).received == 1
    assert list_features(served.path) and verify(served.path)
    with pytest.raises(StoreError):
        engine.update(event(15, "y"), source="events")

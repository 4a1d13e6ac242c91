"""The server with a token and a timer, and how it stops and comes back."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import count
from threading import Event

import pyarrow.parquet as pq
from servers import Server
from shop import EVENT_COLUMNS, EVENTS, HOUR, START

POST = "/events?source=events"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_listening(server):
    with server.connect() as connection:
        return not fails(connection.connect)


def fails(call, *arguments):
    try:
        call(*arguments)
    except ConnectionError, HTTPException:
        return True
    return False


def test_a_token_a_timer_and_sigterm(shop):
    with Server(shop, "--refresh-every", "1s", token="s3cret") as server:
        for given in ("", "Bearer ", "Bearer s3cre", "Basic s3cret"):
            for path in ("/features/user?user_id=1", "/health", "/metrics", "/openapi.json"):
                assert server.request("GET", path, None, [("Authorization", given)])[0] == 401
        assert server.request("GET", "/health", None, [("Host", "features.example.com")])[0] == 200
        assert server.get("/openapi.json")["security"] == [{"token": []}]

        loaded = server.get("/health")["loaded_at"]
        wait_until(lambda: server.get("/health")["loaded_at"] != loaded)

        body = json.dumps({"id": "x", "user_id": 1, "ts": str(START), "kind": "buy", "price": 1}).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))} | server.headers
        with server.connect() as connection:
            connection.request("POST", POST, body[:5], headers)
            server.get("/health")  # by now the server has begun on the other request
            server.process.terminate()
            wait_until(lambda: not is_listening(server))
            connection.send(body[5:])
            assert json.load(connection.getresponse())["user"]["events"] == 5
        assert server.process.wait(30) == 0
    [history] = (shop.path / "offline_store").rglob("*.parquet")
    assert pq.read_table(history)["events"].to_pylist() == [5]


def test_no_acknowledged_event_is_lost_or_counted_twice(shop):
    """Four writers share three keys. Events span days, so many outlive the engine's memory of ids."""
    numbers, acknowledged, in_doubt, stop = count(), [], [], Event()

    def row(n):
        ts = START - (1_000_000 - n) * HOUR / 6
        return {"id": f"n{n}", "user_id": 100 + n % 3, "ts": ts, "kind": "buy", "price": float(n)}

    def send(server, batch):
        rows = [row(n) | {"ts": str(row(n)["ts"])} for n in batch]
        server.post(POST, rows if len(rows) > 1 else rows[0])

    def write(server, size):
        while not stop.wait(0.01):
            batch = [next(numbers) for _ in range(size)]
            if fails(send, server, batch):
                in_doubt.extend(batch)
                return
            acknowledged.extend(batch)

    def let_some_through():
        goal = len(acknowledged) + 300
        wait_until(lambda: len(acknowledged) > goal)

    def counted(server):
        return sum(
            each["events"] for each in server.post("/features/user", [{"user_id": 100 + k} for k in range(3)])
        )

    def build(numbers):
        shop.load("events", EVENT_COLUMNS, [*EVENTS, *map(row, numbers)])
        shop.dbt("run", "--select", "spending+")

    with ThreadPoolExecutor(4) as pool, Server(shop) as server:
        writers = [pool.submit(write, server, size) for size in (1, 1, 1, 3)]
        try:
            let_some_through()
            built = acknowledged[::2]  # the warehouse lags, and not in order
            build(built)
            assert server.post("/refresh")["superseded"] == len(built)
            let_some_through()
            server.process.kill()
            for writer in writers:
                writer.result()
        finally:
            stop.set()

    with Server(shop) as server:
        survivors = counted(server)
        assert len(acknowledged) <= survivors <= len(acknowledged) + len(in_doubt)
        send(server, in_doubt)
        assert counted(server) == len(acknowledged) + len(in_doubt)
        build(acknowledged)
        assert server.post("/refresh")["kept"] == len(in_doubt)
        assert counted(server) == len(acknowledged) + len(in_doubt)

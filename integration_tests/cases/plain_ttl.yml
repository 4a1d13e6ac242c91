columns: {ts: timestamptz, v: decimal, id: int}
meta: {ttl: 2h, event_id_column: id}
cases:
  a row is visible until the end of its ttl:
    rows: [[0, 10]]
    expect:
      - {before: 1, v: 10}
      - {before: 2, v: 10}
      - {at: 2, v: 10}
      - {at: 2024-03-09 02:00:00.000001, v: null}
      - {before: 5, v: null}
  tied rows go by event id before value:
    rows: [[1, 1, 10], [1, 2, 9]]
    expect: [{at: 1, v: 1}]

columns: {ts: timestamptz, i: int}
meta:
  features:
    - {name: n, aggregation: count, window: 1h}
    - {name: total, aggregation: sum, column: i, window: 1h}
    - {name: per_event, expression: "total / nullif(n, 0)"}
    - {name: busy, expression: "n > 1"}
    - {name: doubled, aggregation: sum, column: "i * 2"}
    - {name: at_night, aggregation: count, where: "extract(hour from ts) < 6"}
cases:
  an expression sees doubles, at the moment asked for:
    rows: [[1, 1], [2, 2]]
    expect: [{at: 2, per_event: 1.5, busy: true}, {at: 3, per_event: 2, busy: false}, {at: 4, per_event: null}]
  a column can be SQL:
    rows: [[1, 4], [2, null]]
    expect: [{at: 2, doubled: 8}]
  SQL sees the timestamp in UTC:
    rows: [[1], [2], [7]]
    expect: [{at: 7, at_night: 2}]

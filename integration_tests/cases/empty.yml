columns: {ts: timestamp, v: float}
meta:
  features:
    - {name: n, aggregation: count, window: 1h}
    - {name: v_sum, aggregation: sum, column: v}
    - {name: v_max, aggregation: max, column: v}
cases:
  an empty table gives every label the values of no rows:
    rows: []
    expect: [{before: 1, n: 0, v_sum: 0, v_max: null}, {at: 2, n: 0, v_sum: 0, v_max: null}]

columns: {ts: timestamp, id: text, v: float}
meta:
  event_id_column: id
  features:
    - {name: n, aggregation: count}
    - {name: v_sum_1h, aggregation: sum, column: v, window: 1h}
    - {name: v_first, aggregation: first, column: v}
    - {name: v_last, aggregation: last, column: v}
    - {name: v_last_1h, aggregation: last, column: v, window: 1h}
cases:
  a retry counts once:
    rows: [[1, r1, 5], [1, r1, 5]]
    expect: [{at: 1, n: 1, v_sum_1h: 5}]
  a later retry changes nothing, and an id is remembered for a day:
    rows: [[1, r1, 5], [20, r2, 6], [24, r1, 7]]
    built: 2
    expect: [{at: 24, n: 2, v_sum_1h: 0, v_last: 6}]
  null ids are not retries:
    rows: [[1, null, 5], [1, null, 5]]
    expect: [{at: 1, n: 2, v_sum_1h: 10}]
  ids order ties, by code point:
    rows: [[1, a, 1], [1, B, 3], [1, Z, 2]]
    expect: [{at: 1, v_first: 3, v_last: 1, v_last_1h: 1}]
  SQL keeps the earliest of a repeated id:
    rows: [[2, r1, 7], [1, r1, 5]]
    built: 2
    expect: [{at: 2, n: 1, v_last: 5}]

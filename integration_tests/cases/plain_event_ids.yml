columns: {ts: timestamp, id: text, v: int, created: timestamp}
meta: {event_id_column: id, created_column: created, ttl: 2d}
cases:
  a retry does not replace its row or renew the ttl:
    rows: [[1, r1, 5], [3, r1, 7]]
    expect: [{at: 3, v: 5}, {at: 49, v: 5}, {at: 50, v: null}]
  the id of a replaced row is remembered for the ttl:
    rows: [[1, r1, 5], [49, r2, 6], [50, r1, 7]]
    built: 2
    expect: [{at: 50, v: 6}]
  a correction needs an id of its own:
    rows: [[1, r1, 9, 1], [1, r1, 5, 2], [1, r2, 3, 4]]
    expect: [{at: 3, v: 9}, {at: 4, v: 3}]
  null ids are not retries:
    rows: [[1, null, 5], [2, null, 6]]
    expect: [{at: 2, v: 6}]
  SQL keeps the earliest of a repeated id:
    rows: [[2, r1, 7], [1, r1, 5]]
    built: 2
    expect: [{at: 2, v: 5}]

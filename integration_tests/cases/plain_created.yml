columns: {ts: timestamp, v: int, created: timestamp}
meta: {created_column: created, ttl: 1d}
cases:
  a correction is not seen before it was made:
    rows: [[1, 10, 1], [1, 99, 9]]
    expect: [{before: 5, v: 10}, {at: 9, v: 99}, {before: 10, v: 99}]
  an older row shows until a newer one is created:
    rows: [[1, 10, 1], [2, 20, 9], [3, 30, 12]]
    expect: [{at: 5, v: 10}, {at: 10, v: 20}, {at: 13, v: 30}]
  a correction to an older row does not hide a newer one:
    rows: [[2, 20, 2], [1, 10, 9]]
    expect: [{at: 10, v: 20}]
  tied rows go by creation before value:
    rows: [[1, 5, 3], [1, 9, 2]]
    expect: [{at: 4, v: 5}]
  the ttl runs from the timestamp:
    rows: [[1, 10, 20]]
    expect: [{at: 19, v: null}, {at: 25, v: 10}, {at: 26, v: null}]

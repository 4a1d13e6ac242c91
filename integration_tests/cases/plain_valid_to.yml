columns: {ts: timestamp, v: int, until: timestamptz}
meta: {valid_to_column: until}
cases:
  a row is gone from its end on:
    rows: [[1, 10, 2]]
    expect: [{at: 1.5, v: 10}, {before: 2, v: 10}, {at: 2, v: null}, {before: 3, v: null}]
  a label at a changeover sees the old row:
    rows: [[1, 10, 5], [5, 20]]
    expect: [{before: 5, v: 10}, {at: 5, v: 20}]
  no older row comes back:
    rows: [[1, 10], [2, 20, 3]]
    expect: [{at: 2.5, v: 20}, {at: 4, v: null}]
  a key can return:
    rows: [[1, 10, 2], [9, 20]]
    expect: [{at: 5, v: null}, {at: 9, v: 20}]
  a row that ends as it starts is a deletion:
    rows: [[1, 10], [2, 10, 2]]
    expect: [{before: 2, v: 10}, {at: 2, v: null}, {before: 3, v: null}]
  a row sent again with an end is closed:
    rows: [[1, 99], [1, 10, 4]]
    expect: [{at: 3, v: 10}, {at: 4, v: null}]
  an end that is far ahead waits:
    rows: [[1, 10, 9999-12-31 00:00:00]]
    expect: [{at: 100, v: 10}]

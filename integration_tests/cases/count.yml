columns: {ts: timestamp, kind: text}
meta:
  features:
    - {name: n, aggregation: count, window: [1h, 1d]}
    - {name: n, aggregation: count}
    - {name: sales, aggregation: count, where: "kind = 'sale'"}
    - {name: others_1h, aggregation: count, where: "kind <> 'sale'", window: 1h}
cases:
  a label sees its own window, without its own moment:
    rows: [[1]]
    expect: [{before: 1, n_1h: 0}, {before: 2, n_1h: 1}, {before: 3, n_1h: 0}]
  both ends of a window count:
    rows: [[10], [11]]
    expect: [{at: 11, n_1h: 2}]
  windows empty and lifetimes stay:
    rows: [[0]]
    expect: [{at: 720, n_1h: 0, n_1d: 0, n: 1}]
  a microsecond decides:
    rows: [[1], [2024-03-09 02:00:00.000001]]
    expect:
      - {at: 2, n_1h: 1, n: 1}
      - {before: 2024-03-09 02:00:00.000001, n_1h: 0, n: 1}
      - {at: 2024-03-09 02:00:00.000001, n_1h: 1, n: 2}
  a day is 24 hours when New York changes its clocks:
    rows: [[12]]
    expect: [{at: 35.5, n_1d: 1}, {at: 36, n_1d: 1}, {at: 36.5, n_1d: 0}]
  a null filter is false:
    rows: [[1, sale], [1.5, null], [2, view]]
    expect: [{at: 2, n: 3, sales: 1, others_1h: 1}]
  a moment sees all of its ties:
    rows: [[1], [2], [2], [2]]
    expect: [{before: 2, n: 1}, {at: 2, n: 4}]
  an unseen key has the values of no rows:
    rows: []
    expect: [{at: 1, n: 0, n_1h: 0, sales: 0}]
  an event with a null timestamp is skipped:
    rows: [[1], [null], [2]]
    expect: [{at: 2, n: 2}]

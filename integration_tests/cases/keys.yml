columns: {ts: timestamp, a: text, b: text}
meta:
  entity_column: [a, b]
  features:
    - {name: n, aggregation: count}
    - {name: n_1h, aggregation: count, window: 1h}
cases:
  keys are tuples, not joined text:
    rows: [[1, a|b, c], [1, a, b|c], [2, a, b|c]]
    expect: [{key: [a|b, c], at: 2, n: 1}, {key: [a, b|c], at: 2, n: 2}]
  a null in a key skips the event, and gives the label null features:
    rows: [[1, a, null], [1, a, ""]]
    expect: [{key: [a, null], at: 2, n: null, n_1h: null}, {key: [a, ""], at: 2, n: 1}]
  a label with a null timestamp keeps its row:
    rows: [[1, a, b]]
    expect: [{key: [a, b], at: null, n: null, n_1h: null}]
  equal labels each keep their row:
    rows: [[4, a, b]]
    expect: [{key: [a, b], before: 5, n: 1}, {key: [a, b], before: 5, n: 1}]

columns: {ts: timestamp, kind: text}
meta:
  features:
    - {name: idle, aggregation: time_since_last}
    - {name: idle_1h, aggregation: time_since_last, window: 1h}
    - {name: since_sale, aggregation: time_since_last, where: "kind = 'sale'"}
cases:
  it grows between events:
    rows: [[1], [3]]
    expect:
      - {before: 1, idle: null}
      - {at: 2, idle: 3600, idle_1h: 3600}
      - {before: 3, idle: 7200, idle_1h: null}
      - {at: 3, idle: 0, idle_1h: 0}
  only matching rows count:
    rows: [[1, sale], [2, view]]
    expect: [{at: 2.5, idle: 1800, since_sale: 5400}]
  to the microsecond:
    rows: [[1]]
    expect: [{at: 2024-03-09 01:00:00.000001, idle: 0.000001}]

columns: {ts: date}
meta:
  features:
    - {name: n_1d, aggregation: count, window: 1d}
    - {name: n_90m, aggregation: count, window: 90m}
    - {name: n_30s, aggregation: count, window: 30s}
cases:
  a date is midnight UTC:
    rows: [[0], [24]]
    expect:
      - {before: 24, n_1d: 1}
      - {at: 24, n_1d: 2}
      - {at: 2024-03-10 00:00:30, n_1d: 1, n_30s: 1}
      - {at: 25.5, n_90m: 1, n_30s: 0}
      - {at: 26, n_90m: 0}
  windows span the start of 1970:
    rows: [[1969-12-30 00:00:00], [1969-12-31 00:00:00], [1970-01-01 00:00:00]]
    expect:
      - {at: 1969-12-31 00:00:00, n_1d: 2}
      - {at: 1969-12-31 12:00:00, n_1d: 1}
      - {at: 1970-01-01 00:00:00, n_1d: 2}

columns: {ts: date}
meta:
  features:
    - {name: n_1d, aggregation: count, window: 1d}
    - {name: n_90m, aggregation: count, window: 90m}
    - {name: n_30s, aggregation: count, window: 30s}
    - {name: idle, aggregation: time_since_last}
cases:
  a date is midnight UTC:
    rows: [[0], [24]]
    expect:
      - {before: 24, n_1d: 1}
      - {at: 24, n_1d: 2}
  a date is read by the day:
    rows: [[0], [24]]
    expect:
      - {before: 2024-03-10 00:00:01, n_1d: 1, n_30s: 0, idle: 86400}
      - {before: 47.5, n_1d: 1, n_30s: 0, idle: 86400}
      - {at: 47.5, n_1d: 2, n_90m: 1, n_30s: 1, idle: 0}
      - {at: 48, n_1d: 1, n_90m: 0, idle: 86400}
  windows span the start of 1970:
    rows: [[1969-12-30 00:00:00], [1969-12-31 00:00:00], [1970-01-01 00:00:00]]
    expect:
      - {at: 1969-12-31 00:00:00, n_1d: 2}
      - {at: 1969-12-31 12:00:00, n_1d: 2}
      - {before: 1969-12-31 12:00:00, n_1d: 1}
      - {at: 1970-01-01 00:00:00, n_1d: 2}

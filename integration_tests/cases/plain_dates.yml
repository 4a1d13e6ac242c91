columns: {ts: date, spend: int}
meta: {ttl: 1d}
cases:
  a label sees earlier days only:
    rows: [[0, 10], [24, 50]]
    expect:
      - {before: 2024-03-10 00:00:01, spend: 10}
      - {before: 47.5, spend: 10}
      - {at: 2024-03-10 00:00:01, spend: 50}
      - {before: 48, spend: 50}
  the ttl runs by the day:
    rows: [[0, 10]]
    expect: [{before: 12, spend: null}, {at: 47.5, spend: 10}, {at: 48, spend: null}]

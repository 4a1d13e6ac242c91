columns: {ts: timestamp, v: float}
meta:
  features:
    - {name: v_std, aggregation: std, column: v}
    - {name: v_std_1h, aggregation: std, column: v, window: 1h}
cases:
  a huge value leaves no trace:
    rows: [[1, 1.0e+17], [2, 10], [3, 14]]
    expect: [{at: 3, v_std_1h: 2.8284271247}]
  a huge value leaves no trace in the hour that it shared:
    rows: [[1.1, 1.0e+17], [1.5, 10], [1.9, 14], [2.2, 12]]
    expect: [{at: 2.15, v_std_1h: 2.8284271247}, {at: 2.2, v_std_1h: 2}]
  a huge value leaves no trace before it arrives:
    rows: [[1.1, 10], [1.5, 14], [1.9, 1.0e+17]]
    expect: [{before: 1.9, v_std_1h: 2.8284271247, v_std: 2.8284271247}]
  an infinite value makes it null while in the window:
    rows: [[1, .inf], [2, 10], [3, 14]]
    expect: [{at: 2, v_std_1h: null}, {at: 3, v_std_1h: 2.8284271247, v_std: null}]
  large values that differ by one:
    rows: [[1.5, 1000000001], [2, 1000000002], [2.5, 1000000003]]
    expect: [{at: 2.5, v_std: 1, v_std_1h: 1}]
  null below two values:
    rows: [[1, 5], [2, null]]
    expect: [{at: 2, v_std: null, v_std_1h: null}]
  equal values:
    rows: [[1, 0.1], [1.5, 0.1], [2, 0.1]]
    expect: [{at: 2, v_std: 0, v_std_1h: 0}]

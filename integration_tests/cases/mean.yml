columns: {ts: timestamp, v: float, i: int}
meta:
  features:
    - {name: v_mean, aggregation: mean, column: v}
    - {name: v_mean_1h, aggregation: mean, column: v, window: 1h}
    - {name: i_mean, aggregation: mean, column: i}
    - {name: i_mean_1h, aggregation: mean, column: i, window: 1h}
cases:
  only a null:
    rows: [[1, null]]
    expect: [{at: 1, v_mean: null, v_mean_1h: null}]
  nulls and NaN are skipped:
    rows: [[1, 2], [1.25, null], [1.5, .nan], [2, 5]]
    expect: [{at: 2, v_mean: 3.5, v_mean_1h: 3.5}, {at: 3, v_mean_1h: 5}, {at: 4, v_mean_1h: null}]
  integers do not round:
    rows: [[1, null, 1], [2, null, 2]]
    expect: [{at: 2, i_mean: 1.5, i_mean_1h: 1.5}]
  an infinite value leaves no trace:
    rows: [[1, -.inf], [2, 10], [3, 14]]
    expect: [{at: 3, v_mean_1h: 12, v_mean: -.inf}]

columns: {ts: timestamp, v: float, i: int, price: decimal}
meta:
  features:
    - {name: v_sum, aggregation: sum, column: v}
    - {name: v_sum_1h, aggregation: sum, column: v, window: 1h}
    - {name: i_sum, aggregation: sum, column: i}
    - {name: i_sum_1h, aggregation: sum, column: i, window: 1h}
    - {name: spent, aggregation: sum, column: price}
    - {name: spent_1h, aggregation: sum, column: price, window: 1h}
    - {name: at_limit, expression: spent >= 100 and spent_1h >= 100}
cases:
  a label tied with events sees them only if inclusive:
    rows: [[4, 1], [5, 2], [5, 4]]
    expect: [{before: 5, v_sum: 1}, {at: 5, v_sum: 7}]
  a huge value leaves no trace:
    rows: [[1, 1.0e+17], [2, 10], [3, 14]]
    expect: [{at: 3, v_sum_1h: 24}]
  an infinite value leaves no trace:
    rows: [[1, .inf], [2, 10], [3, 14]]
    expect: [{at: 2, v_sum_1h: .inf}, {at: 3, v_sum_1h: 24, v_sum: .inf}]
  opposite infinities are null:
    rows: [[1, .inf], [2, -.inf], [4, 1]]
    expect: [{at: 2, v_sum_1h: null}, {at: 3, v_sum_1h: -.inf}, {at: 4, v_sum_1h: 1, v_sum: null}]
  only a null:
    rows: [[1, null]]
    expect: [{at: 1, v_sum: 0, v_sum_1h: 0, i_sum: 0, spent: 0}]
  NaN is null:
    rows: [[1, .nan], [2, 3]]
    expect: [{at: 1, v_sum: 0}, {at: 2, v_sum: 3, v_sum_1h: 3}]
  integers are exact:
    rows: [[1, null, 9007199254740993], [2, null, 2], [3, null, 1]]
    expect: [{at: 2, i_sum_1h: 9007199254740995}, {at: 3, i_sum: 9007199254740996, i_sum_1h: 3}]
  decimals:
    rows: [[1, null, null, 0.1], [2, null, null, 0.2]]
    expect: [{at: 2, spent: 0.3, spent_1h: 0.3}, {at: 3, spent_1h: 0.2}]
  decimals that add up to a limit reach it:
    rows: [[1, null, null, 1.1], [1.25, null, null, 66.6], [1.5, null, null, 32.3]]
    expect: [{before: 1.5, at_limit: false}, {at: 1.5, at_limit: true}]
  a late event is folded in:
    rows: [[12, 100], [9, 1]]
    expect: [{at: 12, v_sum_1h: 100, v_sum: 101}]
  a late event leaves the window on time:
    rows: [[12, 100], [11.5, 1]]
    expect: [{at: 12.5, v_sum_1h: 101}, {at: 12.75, v_sum_1h: 100}]

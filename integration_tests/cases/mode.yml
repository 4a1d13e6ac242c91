columns: {ts: timestamp, i: int, word: text}
meta:
  features:
    - {name: i_mode, aggregation: mode, column: i}
    - {name: i_mode_1h, aggregation: mode, column: i, window: 1h}
    - {name: word_mode, aggregation: mode, column: word}
cases:
  the smallest of equals:
    rows: [[1, 2, a], [2, 1, B]]
    expect: [{at: 2, i_mode: 1, i_mode_1h: 1, word_mode: B}]
  nulls do not win:
    rows: [[1, null], [1.5, null], [2, 4]]
    expect: [{before: 2, i_mode: null}, {at: 2, i_mode: 4, i_mode_1h: 4}]
  it changes as events leave:
    rows: [[1, 9], [1.25, 9], [2, 3]]
    expect: [{at: 2, i_mode_1h: 9}, {at: 2.25, i_mode_1h: 3}, {at: 4, i_mode_1h: null, i_mode: 9}]
  counts go on after a build:
    rows: [[1, 5], [100, 5], [200, 3], [300, 3], [400, 5]]
    built: 3
    expect: [{at: 300, i_mode: 3}, {at: 400, i_mode: 5}]

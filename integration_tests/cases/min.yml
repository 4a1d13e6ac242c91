columns: {ts: timestamp, v: float, word: text}
meta:
  features:
    - {name: v_min, aggregation: min, column: v}
    - {name: v_min_1h, aggregation: min, column: v, window: 1h}
    - {name: word_min, aggregation: min, column: word}
    - {name: word_min_1h, aggregation: min, column: word, window: 1h}
cases:
  the next smallest takes over:
    rows: [[1, -.inf], [1.5, 3], [2, 7]]
    expect: [{at: 2, v_min_1h: -.inf}, {at: 2.5, v_min_1h: 3}, {at: 3, v_min_1h: 7}, {at: 4, v_min_1h: null, v_min: -.inf}]
  nulls and NaN are skipped:
    rows: [[1, .nan], [1.5, 2], [2, null]]
    expect: [{at: 1, v_min: null}, {at: 2, v_min: 2, v_min_1h: 2}]
  text orders by code point:
    rows: [[1, null, a], [2, null, B]]
    expect: [{at: 2, word_min: B, word_min_1h: B}]

columns: {ts: timestamp, v: float, word: text}
meta:
  features:
    - {name: v_max, aggregation: max, column: v}
    - {name: v_max_1h, aggregation: max, column: v, window: 1h}
    - {name: word_max, aggregation: max, column: word}
    - {name: word_max_1h, aggregation: max, column: word, window: 1h}
cases:
  the next largest takes over:
    rows: [[1, 9], [1.5, -3], [2, -7]]
    expect: [{at: 2, v_max_1h: 9}, {at: 2.5, v_max_1h: -3}, {at: 3, v_max_1h: -7}, {at: 4, v_max_1h: null, v_max: 9}]
  NaN is not the largest:
    rows: [[1, .nan], [1.5, 2], [2, null]]
    expect: [{at: 1, v_max: null}, {at: 2, v_max: 2, v_max_1h: 2}]
  text orders by code point:
    rows: [[1, null, é], [2, null, z], [3, null, Z]]
    expect: [{at: 3, word_max: é, word_max_1h: z}]

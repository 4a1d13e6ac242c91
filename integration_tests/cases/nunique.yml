columns: {ts: timestamp, v: float, word: text}
meta:
  features:
    - {name: v_distinct, aggregation: nunique, column: v}
    - {name: v_distinct_1h, aggregation: nunique, column: v, window: 1h}
    - {name: words, aggregation: nunique, column: word}
cases:
  nulls and NaN are not values:
    rows: [[1, 1], [1.5, null], [2, .nan]]
    expect: [{at: 2, v_distinct: 1, v_distinct_1h: 1}]
  a value stays until its newest event leaves:
    rows: [[1, 7], [1.5, 8], [2, 7], [5, 7]]
    expect:
      - {at: 2, v_distinct_1h: 2}
      - {at: 3, v_distinct_1h: 1}
      - {before: 5, v_distinct_1h: 0}
      - {at: 5, v_distinct_1h: 1, v_distinct: 2}
  the two zeros are one value:
    rows: [[1, 0.0], [2, -0.0]]
    expect: [{at: 2, v_distinct: 1, v_distinct_1h: 1}]
  case matters and empty text is a value:
    rows: [[1, null, a], [2, null, A], [3, null, ""], [4, null, a]]
    expect: [{at: 4, words: 3}]

columns: {ts: timestamp, v: float, word: text}
meta: {}
cases:
  the newest row before the label:
    rows: [[1, 10], [3, 30]]
    expect: [{before: 1, v: null}, {before: 2, v: 10}, {before: 3, v: 10}, {at: 3, v: 30}]
  a null value does not let an older one through:
    rows: [[1, 10], [2, null]]
    expect: [{before: 3, v: null}]
  tied rows go by value:
    rows: [[1, 1, z], [1, 2, a]]
    expect: [{before: 2, v: 2, word: a}]
  tied rows go by value in the other order:
    rows: [[1, 2, a], [1, 1, z], [1, null, z]]
    expect: [{before: 2, v: 2, word: a}]
  late rows do not replace a newer one:
    rows: [[3, 7], [1, 9], [2, 8]]
    expect: [{at: 3, v: 7}]
  a naive timestamp is UTC whatever the connection's zone:
    rows: [[10, 1]]
    expect: [{before: 12, v: 1}]
  a row with a null timestamp is skipped:
    rows: [[1, 10], [null, 20]]
    expect: [{at: 2, v: 10}]
  NaN is null:
    rows: [[1, .nan]]
    expect: [{at: 2, v: null}]
  an unseen key:
    rows: []
    expect: [{at: 1, v: null}]

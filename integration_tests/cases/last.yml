columns: {ts: timestamp, v: float, kind: text}
meta:
  features:
    - {name: v_last, aggregation: last, column: v}
    - {name: v_last_1h, aggregation: last, column: v, window: 1h}
    - {name: last_sale, aggregation: last, column: v, where: "kind = 'sale'"}
    - {name: last_sale_1h, aggregation: last, column: v, where: "kind = 'sale'", window: 1h}
    - {name: last_kind, aggregation: last, column: kind, window: 1h}
cases:
  the value is kept even if null:
    rows: [[1, 5], [2, null]]
    expect: [{before: 2, v_last: 5}, {at: 2, v_last: null, v_last_1h: null}]
  a filter picks the row:
    rows: [[1, 1, sale], [2, 2, view]]
    expect: [{at: 2, last_sale: 1, last_sale_1h: 1, last_kind: view}, {at: 3, last_sale: 1, last_sale_1h: null}]
  ties order by value:
    rows: [[1, 2, a], [1, 3, B], [1, null, null]]
    expect: [{at: 1, v_last: 3, v_last_1h: 3, last_kind: a}]
  a late event is not the last:
    rows: [[12, 100], [9, 1]]
    expect: [{at: 12, v_last: 100, v_last_1h: 100}]
  NaN is null:
    rows: [[1, 5], [2, .nan]]
    expect: [{at: 2, v_last: null}]

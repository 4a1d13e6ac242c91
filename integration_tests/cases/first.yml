columns: {ts: timestamp, v: float, kind: text}
meta:
  features:
    - {name: v_first, aggregation: first, column: v}
    - {name: v_first_1h, aggregation: first, column: v, window: 1h}
    - {name: first_sale, aggregation: first, column: v, where: "kind = 'sale'"}
    - {name: first_sale_1h, aggregation: first, column: v, where: "kind = 'sale'", window: 1h}
    - {name: first_kind, aggregation: first, column: kind, window: 1h}
cases:
  the value is kept even if null:
    rows: [[1, null], [2, 5]]
    expect: [{at: 2, v_first: null, v_first_1h: null}, {at: 3, v_first: null, v_first_1h: 5}, {at: 4, v_first_1h: null}]
  a filter picks the row:
    rows: [[1, 1, view], [1.5, null, sale], [2, 3, sale]]
    expect: [{at: 2, first_sale: null, first_sale_1h: null, first_kind: view}, {at: 3, first_sale_1h: 3}]
  ties order by value:
    rows: [[1, 2, a], [1, 1, c], [1, 3, B]]
    expect: [{at: 1, v_first: 1, v_first_1h: 1, first_kind: B}]
  a tied null is lowest:
    rows: [[1, 2], [1, null]]
    expect: [{at: 1, v_first: null, v_first_1h: null}]
  a late event becomes the first:
    rows: [[500, 100], [9, 1]]
    expect: [{at: 500, v_first: 1, v_first_1h: 100}]

macros:
  - name: windowed_aggregate
    description: >
      The history table of the features in this model's `config.meta.feature_store`: a row for each event,
      with its key, timestamp and event id, and each feature at that timestamp. Use
      `materialized: feature_history` to build it incrementally.
    arguments:
      - name: relation
        type: relation
        description: The events, as a `ref` or a `source`.

  - name: create_dataset
    description: >
      A training set: one row for each label row, with the features as they were just before its timestamp.
      Windows are evaluated at each label's own time, or at the start of its day in a table of dates.
    arguments:
      - name: label
        type: dict[str, any]
        description: >
          `table` (a ref, a source or a CTE's name) and `columns`, and `entity_column` and `timestamp_column`
          unless the table's meta has them.
      - name: features
        type: list[dict[str, any]]
        description: >
          For each feature table, `table` and `columns`, any overrides of its meta, and optionally
          `label_column`, `prefix` and `inclusive`.

  - name: latest_timestamp
    description: >
      One row for each key of a feature table, with its features at one moment. Without `as_of`, the Python
      client serves the table from this model.
    arguments:
      - name: feature
        type: dict[str, any]
        description: "`table` and `columns`, any overrides of the table's meta, and optionally `prefix`."
      - name: as_of
        type: optional[any]
        description: >
          An ISO timestamp, a datetime or a SQL expression. The default is the newest moment in the table,
          or the time of the build if that is earlier.

  - name: next_timestamp
    description: A window expression for the next timestamp of the row's key, or null on its newest row.
    arguments:
      - name: entity_column
        type: any
        description: The key, as a column or an expression, or a list of them.
      - name: timestamp_column
        type: string
        description: The timestamp, as a column or an expression.

  - name: label_feature_join
    description: A join condition that matches a label with the newest feature row strictly before it, or before its day if rows have dates.
    arguments:
      - name: label_entity_column
        type: any
        description: The label's key, as a column or an expression, or a list of them.
      - name: label_timestamp_column
        type: string
        description: The label's timestamp.
      - name: feature_entity_column
        type: any
        description: The feature table's key, with as many parts as the label's.
      - name: feature_timestamp_column
        type: string
        description: The feature row's timestamp.
      - name: feature_next_timestamp_column
        type: string
        description: A column that `next_timestamp` computed on the feature table.

  - name: unit_test_meta
    description: >
      dbt gives a unit test no meta. Override this macro in the test with the meta of the table that the
      model builds or reads, or with a mapping from table names to their meta.

macros:
  - name: test_sound_feature_table
    description: >
      Returns the rows of a plain table, or of a history table's events, that have a null key or timestamp, are
      stamped over a day ahead, repeat an event id with different contents, or are tied plain rows that disagree.
    arguments:
      - &model
        name: model
        type: relation
        description: The table under test; dbt supplies it.
      - name: columns
        type: optional[list[column]]
        description: For a plain table, the columns that must agree. By default, all of them.
      - &ephemeral
        name: ephemeral
        type: optional[list[relation]]
        description: The refs of any ephemeral models that the test has to read.

  - name: test_equals_brute_force
    description: >
      Works out a sample of a history table, a latest model or a training set again from the events, the slow
      way, and returns each value that differs. Also returns each key and time with too few or too many rows.
    arguments:
      - *model
      - name: sample
        type: integer
        description: How many keys and moments to check for each feature table. By default 100.
      - name: every_row
        type: bool
        description: False for a model that leaves rows out on purpose.
      - *ephemeral

  - name: test_no_label_leak
    description: >
      Returns each label of a training set that can see its own event, or that is `inclusive` and tied with
      another event or gives its `target` to a feature. Fails if no label can be matched with an event.
    arguments:
      - *model
      - name: event_id_column
        type: optional[column]
        description: >
          The label's column that holds the id of its own event. By default, the one named as a feature
          table's `event_id_column`.
      - name: target
        type: any
        description: >
          The column of the events that the model predicts, or a list of those that the label is made from.
          No feature that is joined `inclusive` may read it.
      - *ephemeral

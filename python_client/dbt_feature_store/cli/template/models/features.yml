models:
  - name: user_features
    config:
      meta:
        feature_store:
          entity: user
          entity_column: user_id
          timestamp_column: ts
          event_id_column: event_id
          features:
            - name: events
              aggregation: count
              description: All events so far.
            - name: spent
              aggregation: sum
              column: price
              window: [1d, 7d]
              where: "event_type = 'purchase'"
              description: Money spent on purchases.
            - name: seconds_idle
              aggregation: time_since_last
              description: Seconds since the last event.
            - name: spent_per_event
              expression: "spent_7d / nullif(events, 0)"
              description: The week's spending over all events so far.

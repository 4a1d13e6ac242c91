# The flights example: predict a flight's delay an hour before its scheduled departure.
models:
  - name: nyc13_departures
    description: One event for each flight, at the moment it left.
    config: &table
      # The example is off for projects that install the package.
      enabled: &example "{{ var('feature_store_demo', project_name == 'feature_store') | as_bool }}"
      materialized: table

  - name: nyc13_plane_features
    config:
      enabled: *example
      materialized: feature_history
      meta:
        feature_store:
          entity: plane
          entity_column: tailnum
          timestamp_column: departed_at
          event_id_column: flight_id
          features:
            - {name: flights, aggregation: count}
            - {name: departures, aggregation: count, window: [1h, 1d]}
            - {name: mean_delay_7d, aggregation: mean, column: dep_delay, window: 7d}
            - {name: last_delay, aggregation: last, column: dep_delay}
            - {name: usual_destination, aggregation: mode, column: dest}
            - name: idle_seconds
              aggregation: time_since_last
              description: Seconds since this plane last left New York.
    data_tests: [feature_store.sound_feature_table, feature_store.equals_brute_force]

  - name: nyc13_airport_features
    config:
      enabled: *example
      materialized: feature_history
      meta:
        feature_store:
          entity: airport
          entity_column: origin
          timestamp_column: departed_at
          event_id_column: flight_id
          features:
            - {name: departures, aggregation: count, window: [1h, 3h]}
            - {name: late_3h, aggregation: count, where: "dep_delay > 15", window: 3h}
            - {name: late_share_3h, expression: "late_3h / nullif(departures_3h, 0)"}
            - {name: mean_delay, aggregation: mean, column: dep_delay, window: [1h, 1d]}
            - {name: worst_delay_3h, aggregation: max, column: dep_delay, window: 3h}
    data_tests: [feature_store.sound_feature_table, feature_store.equals_brute_force]

  - name: nyc13_airport_carrier_features
    config:
      enabled: *example
      materialized: feature_history
      meta:
        feature_store:
          entity: airport_carrier
          entity_column: [origin, carrier]
          timestamp_column: departed_at
          event_id_column: flight_id
          features:
            - {name: minutes_lost_6h, aggregation: sum, column: dep_delay, where: "dep_delay > 0", window: 6h}
            - {name: delay_std_7d, aggregation: std, column: dep_delay, window: 7d}
            - {name: destinations_1d, aggregation: nunique, column: dest, window: 1d}
    data_tests: [feature_store.sound_feature_table, feature_store.equals_brute_force]

  - name: nyc13_labels
    description: >
      Each flight's delay, at the moment it has to be predicted. Set the variable `nyc13_minutes_ahead` to 0,
      and `no_label_leak` fails for the flights that left early.
    config: *table

  - name: nyc13_training_set
    description: One row for each flight, with its features as they stood at the moment of prediction.
    config: *table
    data_tests: [feature_store.equals_brute_force, feature_store.no_label_leak]

  # What the Python client reads.
  - {name: nyc13_plane_latest, config: *table, data_tests: [feature_store.equals_brute_force]}
  - {name: nyc13_airport_latest, config: *table, data_tests: [feature_store.equals_brute_force]}
  - {name: nyc13_airport_carrier_latest, config: *table, data_tests: [feature_store.equals_brute_force]}
  - {name: nyc13_weather_latest, config: *table, data_tests: [feature_store.equals_brute_force]}

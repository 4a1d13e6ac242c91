{{ feature_store.latest_timestamp({'table': ref('nyc13_airport_features')}) }}

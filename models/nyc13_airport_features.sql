{{ feature_store.windowed_aggregate(ref('nyc13_departures')) }}

{{ feature_store.windowed_aggregate(ref('events')) }}

{{ feature_store.latest_timestamp({'table': ref('nyc13_plane_features')}) }}

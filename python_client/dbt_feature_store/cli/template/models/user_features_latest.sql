-- The client serves each feature table that has a model like this one.
{{ feature_store.latest_timestamp({'table': ref('user_features')}) }}

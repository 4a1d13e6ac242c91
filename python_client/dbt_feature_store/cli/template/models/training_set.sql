-- Each label, with the features as they were just before it.
{{ feature_store.create_dataset(
    {'table': ref('labels'), 'columns': ['purchased'], 'entity_column': 'user_id', 'timestamp_column': 'ts'},
    [{'table': ref('user_features')}]
) }}

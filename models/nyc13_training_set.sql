{{ feature_store.create_dataset(
    {
        'table': ref('nyc13_labels'),
        'columns': ['flight_id', 'dep_delay'],
        'entity_column': ['tailnum', 'origin', 'carrier'],
        'timestamp_column': 'predicted_at'
    },
    [
        {'table': ref('nyc13_plane_features'), 'prefix': 'plane_'},
        {'table': ref('nyc13_airport_features'), 'prefix': 'airport_'},
        {'table': ref('nyc13_airport_carrier_features'), 'prefix': 'carrier_'},
        {'table': ref('nyc13_weather'), 'columns': ['temp', 'wind_speed', 'precip', 'visib']}
    ]
) }}

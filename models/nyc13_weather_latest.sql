{{ feature_store.latest_timestamp({
    'table': ref('nyc13_weather'),
    'columns': ['temp', 'wind_speed', 'precip', 'visib']
}) }}

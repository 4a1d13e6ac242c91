select
    flight_id,
    tailnum,
    origin,
    carrier,
    {{ dbt.dateadd('minute', -var('nyc13_minutes_ahead', 60), 'scheduled_at') }} as predicted_at,
    dep_delay
from {{ ref('nyc13_flights') }}

select
    flight_id,
    tailnum,
    origin,
    carrier,
    scheduled_at - {{ var('nyc13_minutes_ahead', 60) }} * interval '1' minute as predicted_at,
    dep_delay
from {{ ref('nyc13_flights') }}

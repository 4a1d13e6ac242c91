-- A delay is known only once the plane has left, so the event is stamped then, not at the scheduled time.
select *, scheduled_at + dep_delay * interval '1' minute as departed_at
from {{ ref('nyc13_flights') }}

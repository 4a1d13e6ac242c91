-- A delay is known only once the plane has left, so the event is stamped then, not at the scheduled time.
select *, {{ dbt.dateadd('minute', 'dep_delay', 'scheduled_at') }} as departed_at
from {{ ref('nyc13_flights') }}

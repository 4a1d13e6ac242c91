-- What to predict: whether an event is a purchase.
select user_id, ts, event_type = 'purchase' as purchased
from {{ ref('events') }}

select feed_id, feed_date, service_id, date as service_date, exception_type = 1 as is_added
from {{ source('lake', 'calendar_dates') }}

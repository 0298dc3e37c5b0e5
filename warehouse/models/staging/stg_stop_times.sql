select
    feed_id,
    feed_date,
    trip_id,
    stop_id,
    coalesce(departure_secs, arrival_secs, start_pickup_drop_off_window_secs) as departure_secs,
    coalesce(arrival_secs, departure_secs, end_pickup_drop_off_window_secs) as arrival_secs,
    start_pickup_drop_off_window_secs is not null as is_flexible
from {{ source('lake', 'stop_times') }}

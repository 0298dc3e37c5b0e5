{{ config(materialized='view') }}

select
    feed_id,
    service_date,
    trip_id,
    start_secs,
    feed_date,
    version_id,
    route_id,
    direction_id,
    service_id,
    block_id,
    headway_secs,
    is_flexible,
    stop_calls,
    {{ to_instant('day_start_epoch + start_secs') }} as departs_at,
    {{ to_instant('day_start_epoch + start_secs + duration_secs') }} as arrives_at,
    duration_secs
from {{ ref('int_service_dates') }}
inner join {{ ref('int_trip_runs') }} using (feed_id, feed_date, service_id)

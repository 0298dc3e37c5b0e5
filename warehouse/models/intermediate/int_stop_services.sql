with trips as (
    select
        feed_id,
        feed_date,
        trip_id,
        service_id,
        route_id,
        count(*) as runs,
        min(shift_secs) as first_shift_secs,
        max(shift_secs) as last_shift_secs
    from {{ ref('int_trip_runs') }}
    group by feed_id, feed_date, trip_id, service_id, route_id
),

summed as (
    select
        feed_id,
        feed_date,
        service_id,
        route_id,
        stop_id,
        {{ total('runs') }} as stop_calls,
        min(departure_secs + first_shift_secs) as first_secs,
        max(case when is_flexible then arrival_secs else departure_secs end + last_shift_secs) as last_secs
    from {{ ref('stg_stop_times') }}
    inner join trips using (feed_id, feed_date, trip_id)
    where stop_id is not null
    group by feed_id, feed_date, service_id, route_id, stop_id
)

select feed_id, feed_date, service_id, route_id, stop_id, stop_name, stop_calls, first_secs, last_secs
from summed
left join {{ source('lake', 'stops') }} using (feed_id, feed_date, stop_id)

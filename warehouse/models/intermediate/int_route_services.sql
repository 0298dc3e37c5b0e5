with summed as (
    select
        feed_id,
        feed_date,
        service_id,
        route_id,
        count(*) as trips,
        coalesce({{ total('case when not is_flexible then duration_secs end') }}, 0) as fixed_secs,
        coalesce({{ total('case when is_flexible then duration_secs end') }}, 0) as flexible_secs,
        min(start_secs) as first_secs,
        max(start_secs + duration_secs) as last_secs
    from {{ ref('int_trip_runs') }}
    group by feed_id, feed_date, service_id, route_id
)

select
    feed_id,
    feed_date,
    service_id,
    route_id,
    route_short_name,
    route_long_name,
    route_type,
    trips,
    fixed_secs,
    flexible_secs,
    first_secs,
    last_secs
from summed
left join {{ source('lake', 'routes') }} using (feed_id, feed_date, route_id)

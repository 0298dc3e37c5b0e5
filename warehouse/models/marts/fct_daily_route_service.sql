{{ config(materialized='view') }}

select
    feed_id,
    service_date,
    route_id,
    route_short_name,
    route_long_name,
    route_type,
    version_id,
    {{ total('trips') }} as trips,
    sum(fixed_secs) / 3600 as service_hours,
    sum(flexible_secs) / 3600 as flexible_hours,
    {{ to_instant('min(day_start_epoch + first_secs)') }} as first_departure_at,
    {{ to_instant('max(day_start_epoch + last_secs)') }} as last_arrival_at
from {{ ref('int_service_dates') }}
inner join {{ ref('int_route_services') }} using (feed_id, feed_date, service_id)
group by feed_id, service_date, route_id, route_short_name, route_long_name, route_type, version_id

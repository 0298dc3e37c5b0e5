{{ config(materialized='view') }}

select
    feed_id,
    service_date,
    stop_id,
    stop_name,
    version_id,
    {{ total('stop_calls') }} as stop_calls,
    count(distinct route_id) as routes,
    {{ to_instant('min(day_start_epoch + first_secs)') }} as first_departure_at,
    {{ to_instant('max(day_start_epoch + last_secs)') }} as last_departure_at
from {{ ref('int_service_dates') }}
inner join {{ ref('int_stop_services') }} using (feed_id, feed_date, service_id)
group by feed_id, service_date, stop_id, stop_name, version_id

with seen as (
    select
        feed_id as realtime_feed_id,
        table_name,
        schedule_version_id as version_id,
        service_date,
        trip_id,
        start_time,
        coalesce(schedule_relationship in ('ADDED', 'NEW', 'DUPLICATED'), false) as is_extra,
        max(route_id) as route_id,
        max(vehicle_id) as vehicle_id,
        count(*) as entities,
        min(snapshot_time) as first_seen_at,
        max(snapshot_time) as last_seen_at,
        max(case when schedule_relationship in ('CANCELED', 'DELETED') then snapshot_time end) as canceled_at
    from {{ ref('stg_realtime_entities') }}
    where table_name != 'service_alerts' and schedule_version_id is not null
    group by 1, 2, 3, 4, 5, 6, 7
)

select feed_id, seen.*, {{ clock_seconds('start_time') }} as start_secs
from seen
inner join {{ ref('int_version_feeds') }} using (version_id)

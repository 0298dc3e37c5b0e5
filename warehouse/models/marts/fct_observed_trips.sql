with watched as (
    select distinct feed_id, {{ add_days('dt', 'day_number') }} as service_date, first_poll_at, last_poll_at
    from (select distinct feed_id, realtime_feed_id from {{ ref('int_trip_sightings') }}) as links
    inner join (
        select feed_id as realtime_feed_id, dt, first_poll_at, last_poll_at from {{ ref('int_daily_polls') }}
    ) as polls using (realtime_feed_id)
    cross join {{ series('day_number', -3, 1) }}
),

expected as (
    select distinct feed_id, service_date, trip_id, start_secs
    from {{ ref('fct_scheduled_trips') }}
    inner join watched using (feed_id, service_date)
    where departs_at <= last_poll_at and arrives_at >= first_poll_at
),

-- A trip without frequencies has one run. Of the others, a sighting takes the nearest within a headway.
candidates as (
    select
        seen.*,
        runs.trip_id is not null as is_scheduled,
        coalesce(runs.start_secs, seen.start_secs) as run_secs,
        rank() over (
            partition by seen.feed_id, seen.service_date, seen.trip_id, seen.start_secs, seen.is_extra
            order by abs(runs.start_secs - seen.start_secs), runs.start_secs
        ) as place
    from {{ ref('int_trip_sightings') }} as seen
    left join {{ ref('fct_scheduled_trips') }} as runs
        on runs.feed_id = seen.feed_id
        and runs.service_date = seen.service_date
        and runs.trip_id = seen.trip_id
        and not seen.is_extra
        and (runs.headway_secs is null or abs(runs.start_secs - seen.start_secs) < runs.headway_secs)
    where seen.trip_id is not null and seen.service_date is not null
),

evidence as (
    select
        feed_id, service_date, trip_id, run_secs as start_secs, is_scheduled,
        table_name, entities, route_id, vehicle_id, first_seen_at, last_seen_at, canceled_at
    from candidates
    where place = 1
    union all
    select feed_id, service_date, trip_id, start_secs, true, null, 0, null, null, null, null, null
    from expected
),

trips as (
    select
        feed_id,
        service_date,
        trip_id,
        start_secs,
        is_scheduled,
        max(route_id) as route_id,
        max(vehicle_id) as vehicle_id,
        {%- for table in ['vehicle_positions', 'trip_updates'] %}
        {{ total("case when table_name = '" ~ table ~ "' then entities else 0 end") }} as {{ table }},
        {%- endfor %}
        min(first_seen_at) as first_seen_at,
        max(last_seen_at) as last_seen_at,
        max(canceled_at) >= coalesce(max(case when table_name = 'trip_updates' then last_seen_at end), max(last_seen_at))
            as is_canceled
    from evidence
    group by feed_id, service_date, trip_id, start_secs, is_scheduled
)

select
    trips.feed_id,
    trips.service_date,
    trips.trip_id,
    trips.start_secs,
    coalesce(runs.route_id, trips.route_id) as route_id,
    case
        when not is_scheduled then 'unscheduled'
        when is_canceled then 'canceled'
        when first_seen_at is not null then 'observed'
        else 'not_observed'
    end as status,
    departs_at,
    arrives_at,
    vehicle_id,
    vehicle_positions,
    trip_updates,
    first_seen_at,
    last_seen_at
from trips
left join {{ ref('fct_scheduled_trips') }} as runs
    on is_scheduled
    and runs.feed_id = trips.feed_id
    and runs.service_date = trips.service_date
    and runs.trip_id = trips.trip_id
    and coalesce(runs.start_secs, -1) = coalesce(trips.start_secs, -1)

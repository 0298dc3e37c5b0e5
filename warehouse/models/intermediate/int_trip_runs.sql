with services as (
    select distinct feed_id, feed_date, service_id from {{ ref('int_service_dates') }}
),

spans as (
    select
        feed_id,
        feed_date,
        trip_id,
        count(*) as stop_calls,
        min(departure_secs) as template_secs,
        max(arrival_secs) - min(departure_secs) as duration_secs,
        {{ dbt.bool_or('is_flexible') }} as is_flexible
    from {{ ref('stg_stop_times') }}
    group by feed_id, feed_date, trip_id
),

-- Where two periods overlap, which is a finding, a start that they share is still one run.
frequency_runs as (
    select feed_id, feed_date, trip_id, run_secs, min(headway_secs) as headway_secs
    from {{ source('lake', 'frequencies') }}
    cross join {{ series('run_secs', 'start_secs', 'end_secs - 1', 'headway_secs') }}
    group by feed_id, feed_date, trip_id, run_secs
)

select
    feed_id,
    feed_date,
    service_id,
    trip_id,
    route_id,
    direction_id,
    block_id,
    coalesce(run_secs, template_secs) as start_secs,
    coalesce(run_secs - template_secs, 0) as shift_secs,
    duration_secs,
    headway_secs,
    coalesce(stop_calls, 0) as stop_calls,
    coalesce(is_flexible, false) as is_flexible
from {{ source('lake', 'trips') }}
inner join services using (feed_id, feed_date, service_id)
left join spans using (feed_id, feed_date, trip_id)
left join frequency_runs using (feed_id, feed_date, trip_id)

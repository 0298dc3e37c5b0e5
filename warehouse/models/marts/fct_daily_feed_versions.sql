with reach as (
    select
        feed_id,
        greatest(
            min(service_start),
            {{ add_days('min(least(feed_date, service_end))', -(var('days_back') | int)) }}
        ) as first_date,
        least(
            max(service_end),
            {{ add_days('max(greatest(feed_date, service_start, ' ~ today() ~ '))', var('days_ahead') | int) }}
        ) as last_date
    from {{ ref('dim_feed_versions') }}
    where service_start is not null
    group by feed_id
),

dates as (
    select feed_id, {{ add_days('first_date', 'day_number') }} as service_date
    from reach
    cross join {{ series('day_number', 0, dbt.datediff('first_date', 'last_date', 'day')) }}
),

in_force as (
    select
        feed_id,
        service_date,
        coalesce(max(case when feed_date <= service_date then feed_date end), min(feed_date)) as feed_date
    from dates
    inner join {{ ref('dim_feed_versions') }} using (feed_id)
    where service_date between service_start and service_end
    group by feed_id, service_date
)

select
    feed_id,
    service_date,
    feed_date,
    version_id,
    timezone,
    {{ to_instant(to_epoch(local_noon('service_date', 'timezone')) ~ ' - 12 * 3600') }} as service_day_start
from in_force
inner join {{ ref('dim_feed_versions') }} using (feed_id, feed_date)

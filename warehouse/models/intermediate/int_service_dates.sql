{% set since_a_monday = dbt.datediff("cast('0001-01-01' as date)", 'service_date', 'day') %}

with dates as (
    select
        feed_id,
        feed_date,
        version_id,
        service_date,
        mod({{ since_a_monday }}, 7) as weekday,
        {{ to_epoch('service_day_start') }} as day_start_epoch
    from {{ ref('fct_daily_feed_versions') }}
),

{% set columns = 'feed_id, feed_date, service_id, service_date, version_id, day_start_epoch' %}

weekly as (
    select {{ columns }}
    from dates
    inner join {{ ref('stg_calendar') }} using (feed_id, feed_date, weekday)
    where service_date between start_date and end_date
)

select {{ columns }}
from weekly
left join {{ ref('stg_calendar_dates') }} using (feed_id, feed_date, service_id, service_date)
where is_added is null
union all
select {{ columns }}
from dates
inner join {{ ref('stg_calendar_dates') }} using (feed_id, feed_date, service_date)
where is_added

{{ config(materialized='view') }}

with running as (
    select
        feed_id,
        service_date,
        count(*) as routes,
        {{ total('trips') }} as trips,
        sum(service_hours) as service_hours,
        sum(flexible_hours) as flexible_hours
    from {{ ref('fct_daily_route_service') }}
    group by feed_id, service_date
)

select
    feed_id,
    service_date,
    dates.version_id,
    {%- for name in ['routes', 'trips', 'service_hours', 'flexible_hours'] %}
    coalesce({{ name }}, 0) as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
from {{ ref('fct_daily_feed_versions') }} as dates
left join running using (feed_id, service_date)

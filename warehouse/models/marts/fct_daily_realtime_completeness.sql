{% set tables = ['vehicle_positions', 'trip_updates'] %}

with counted as (
    select
        feed_id,
        service_date,
        {{ count_where("status != 'unscheduled'") }} as scheduled_trips,
        {%- for status in ['observed', 'canceled', 'not_observed', 'unscheduled'] %}
        {{ count_where("status = '" ~ status ~ "'") }} as {{ status }}_trips,
        {%- endfor %}
        {%- for table in tables %}
        {{ count_where("status != 'unscheduled' and " ~ table ~ " > 0") }} as with_{{ table }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ ref('fct_observed_trips') }}
    group by feed_id, service_date
),

offered as (
    select
        feed_id
        {%- for table in tables %},
        {{ dbt.bool_or("table_name = '" ~ table ~ "'") }} as has_{{ table }}
        {%- endfor %}
    from {{ ref('int_trip_sightings') }}
    group by feed_id
)

select
    counted.*
    {%- for table in tables %},
    case when has_{{ table }} then with_{{ table }} / nullif(scheduled_trips, 0) end as {{ table }}_share
    {%- endfor %}
from counted
inner join offered using (feed_id)

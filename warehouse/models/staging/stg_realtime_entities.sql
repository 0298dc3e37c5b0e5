{% for table, timestamp, trip_id, start_time in [
    ('vehicle_positions', 'timestamp', 'trip_id', 'start_time'),
    ('trip_updates', 'trip_timestamp', 'new_trip_id, trip_id', 'new_start_time, start_time'),
    ('service_alerts', none, none, none),
] -%}
{% set no_text = 'cast(null as ' ~ dbt.type_string() ~ ')' -%}
select
    feed_id,
    dt,
    '{{ table }}' as table_name,
    snapshot_id,
    snapshot_time,
    {{ to_epoch('fetch_timestamp') }} - {{ to_epoch('feed_timestamp') }} as header_age_secs,
    service_date,
    schedule_version_id,
    {%- if timestamp %}
    {{ to_epoch('coalesce(fetch_timestamp, feed_timestamp)') }} - {{ to_epoch('entities.' ~ timestamp) }} as age_secs,
    coalesce({{ trip_id }}, affected_trip_id) as trip_id,
    coalesce({{ start_time }}, modified_start_time) as start_time,
    route_id,
    vehicle_id,
    schedule_relationship
    {%- else %}
    cast(null as {{ dbt.type_bigint() }}) as age_secs,
    {%- for name in ['trip_id', 'start_time', 'route_id', 'vehicle_id', 'schedule_relationship'] %}
    {{ no_text }} as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
    {%- endif %}
from {{ source('lake', table) }} as entities
where row_index = 0 and is_deleted is not true and dt >= {{ since() }}
{{ 'union all' if not loop.last }}
{% endfor %}

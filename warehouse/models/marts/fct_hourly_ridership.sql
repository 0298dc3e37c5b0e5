-- Every zone's hours begin on a quarter hour of UTC, so taps are summed that far before any is given a local time.
with quarters as (
    select
        feed_id,
        service_date,
        version_id,
        route_id,
        stop_id,
        currency_code as currency,
        {{ round_down(to_epoch('tap_timestamp'), 900) }} as quarter_epoch,
        {{ count_where('not is_refund') }} as boardings,
        {{ count_where('not is_refund and ambiguous') }} as ambiguous_boardings,
        {{ count_where('is_refund') }} as refunds,
        sum(revenue) as revenue
    from {{ ref('stg_aligned_taps') }}
    group by 1, 2, 3, 4, 5, 6, 7
),

-- Feeds that share a version's ID hold the same timetable, so any one of them will do.
timetables as (
    select version_id, min(feed_id) as schedule_feed_id, feed_date
    from {{ ref('int_version_feeds') }}
    group by version_id, feed_date
),

named as (
    select quarters.*, timetables.schedule_feed_id, versions.timezone, routes.route_short_name, stops.stop_name
    from quarters
    left join timetables on timetables.version_id = quarters.version_id
    {%- for table, alias, key in [
        (ref('dim_feed_versions'), 'versions', none),
        (source('lake', 'routes'), 'routes', 'route_id'),
        (source('lake', 'stops'), 'stops', 'stop_id'),
    ] %}
    left join {{ table }} as {{ alias }}
        on {{ alias }}.feed_id = timetables.schedule_feed_id and {{ alias }}.feed_date = timetables.feed_date
        {%- if key %} and {{ alias }}.{{ key }} = quarters.{{ key }}{% endif %}
    {%- endfor %}
),

-- A tap on a date without a timetable takes the zone of its feed's other taps.
clocked as (
    select
        *,
        {{ local_time(to_instant('quarter_epoch'), 'coalesce(timezone, max(timezone) over (partition by feed_id))') }}
            as clock
    from named
)

select
    feed_id,
    service_date,
    {{ to_instant('quarter_epoch - coalesce(60 * extract(minute from clock), mod(quarter_epoch, 3600))') }} as hour_start,
    extract(hour from clock) as local_hour,
    route_id,
    stop_id,
    currency,
    max(schedule_feed_id) as schedule_feed_id,
    max(route_short_name) as route_short_name,
    max(stop_name) as stop_name,
    {{ total('boardings') }} as boardings,
    {{ total('ambiguous_boardings') }} as ambiguous_boardings,
    {{ total('refunds') }} as refunds,
    sum(revenue) as revenue
from clocked
group by 1, 2, 3, 4, 5, 6, 7

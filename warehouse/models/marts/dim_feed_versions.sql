select feed_id, feed_date, version_id, published_at, service_start, service_end, published_blocked, timezone
from {{ ref('stg_feed_versions') }}
left join {{ ref('stg_timezones') }} using (feed_id, feed_date)
where is_current

{{ config(materialized='table') }}

select
    feed_id,
    feed_date,
    version_id,
    run_id,
    published_at,
    service_start,
    service_end,
    published_blocked,
    row_number() over (partition by feed_id, feed_date order by published_at desc, run_id desc) = 1 as is_current
from {{ source('lake', 'feed_versions') }}

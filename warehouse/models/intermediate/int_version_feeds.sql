select distinct version_id, feed_id, feed_date from {{ ref('stg_feed_versions') }}

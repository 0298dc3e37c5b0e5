select feed_id, feed_date, timezone
from (
    select
        feed_id,
        feed_date,
        agency_timezone as timezone,
        row_number() over (partition by feed_id, feed_date order by source_line) as place
    from {{ source('lake', 'agency') }}
    where agency_timezone is not null
) as agencies
where place = 1

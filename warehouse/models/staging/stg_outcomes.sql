select
    feed_id,
    run_id,
    step,
    table_name,
    status,
    success,
    error_class,
    error,
    total,
    started_at,
    raw_path,
    sha256,
    version_id,
    coalesce({{ dbt.position(dbt.concat(["'raw/feed_id='", 'feed_id', "'/'"]), 'source_url') }} > 0, false) as is_from_archive
from {{ source('lake', 'outcomes') }}
where step != 'expire'

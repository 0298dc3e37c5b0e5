select
    feed_id,
    service_date,
    version_id,
    route_id,
    stop_id,
    currency,
    {{ to_epoch('tap_timestamp') }} as tap_epoch,
    transaction_type = 'refund' as is_refund,
    case when transaction_type = 'refund' then -amount else amount end as revenue,
    coalesce(ambiguous, false) as is_ambiguous
from {{ source('lake', 'aligned_taps') }}
where service_date >= {{ since() }}

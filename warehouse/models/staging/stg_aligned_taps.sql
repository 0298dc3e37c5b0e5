select
    *,
    upper(currency) as currency_code,
    transaction_type = 'refund' as is_refund,
    case when transaction_type = 'refund' then -amount else amount end as revenue
from {{ source('lake', 'aligned_taps') }}
where service_date >= {{ since() }}

with both_sides as (
    select feed_id, currency_code as currency, 1 as taps, revenue from {{ ref('stg_aligned_taps') }}
    union all
    select feed_id, currency, -(boardings + refunds), -revenue from {{ ref('fct_hourly_ridership') }}
)

select feed_id, currency, sum(taps) as lost_taps, sum(revenue) as lost_revenue
from both_sides
group by feed_id, currency
having sum(taps) != 0 or sum(revenue) != 0

with steps as (
    select feed_id, cast(started_at as date) as dt, started_at, step = 'fetch' as is_poll, status
    from {{ ref('stg_outcomes') }}
    where (step = 'fetch' or error_class = 'undecodable')
        and cast(started_at as date) >= {{ since() }}
        and run_id in (select run_id from {{ ref('int_runs') }} where is_realtime and is_intake)
),

waits as (
    select
        *,
        {{ to_epoch('started_at') }} - max(case when status = 'fetched' then {{ to_epoch('started_at') }} end) over (
            partition by feed_id order by started_at rows between unbounded preceding and 1 preceding
        ) as wait_secs
    from steps
)

select
    feed_id,
    dt,
    min(started_at) as first_poll_at,
    max(started_at) as last_poll_at,
    {{ count_where('is_poll') }} as polls,
    {%- for status in ['fetched', 'unchanged', 'failed', 'missed'] %}
    {{ count_where("is_poll and status = '" ~ status ~ "'") }} as {{ status }},
    {%- endfor %}
    {{ count_where('not is_poll') }} as undecodable,
    max(wait_secs) as longest_wait_secs
from waits
group by feed_id, dt

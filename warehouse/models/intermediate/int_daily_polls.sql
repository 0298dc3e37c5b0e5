with steps as (
    select
        feed_id,
        cast(started_at as date) as dt,
        started_at,
        status,
        -- After a long stop, one row stands for many missed polls.
        case when step != 'fetch' then 0 when status = 'missed' then coalesce(total, 1) else 1 end as weight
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
    {{ total('weight') }} as polls,
    {%- for status in ['fetched', 'unchanged', 'failed', 'missed'] %}
    {{ total("case when status = '" ~ status ~ "' then weight else 0 end") }} as {{ status }},
    {%- endfor %}
    {{ count_where('weight = 0') }} as undecodable,
    max(wait_secs) as longest_wait_secs
from waits
group by feed_id, dt

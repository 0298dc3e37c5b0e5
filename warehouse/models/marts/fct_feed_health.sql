with feeds as (
    select
        feed_id,
        max(started_at) as last_run_at,
        max(case when status in ('published', 'unchanged') then started_at end) as last_success_at
    from {{ ref('int_runs') }}
    where is_intake
    group by feed_id
)

select
    feed_id,
    last_run_at,
    last_success_at,
    started_at is not null as is_failing,
    started_at as failing_since,
    coalesce(hours, 0) as failing_hours,
    coalesce(failed_runs, 0) as failed_runs,
    error_class,
    error
from feeds
left join (select * from {{ ref('fct_feed_outages') }} where ended_at is null) as ongoing using (feed_id)

with runs as (
    select
        *,
        status in ('published', 'unchanged') as succeeded,
        last_value(case when is_intake then raw_path end ignore nulls) over (
            partition by feed_id order by started_at, run_id rows between unbounded preceding and current row
        ) as last_input
    from {{ ref('int_runs') }}
    where status != 'missed'
),

-- A replay says nothing of the source, unless it gets the failing input through.
-- Each success shares its number with the failures that it ends.
numbered as (
    select
        *,
        {{ count_where('succeeded') }} over (
            partition by feed_id order by started_at, run_id rows between unbounded preceding and 1 preceding
        ) as streak
    from runs
    where is_intake or (succeeded and raw_path = last_input)
),

streaks as (
    select
        feed_id,
        min(started_at) as started_at,
        max(case when succeeded then started_at end) as ended_at,
        {{ count_where('not succeeded') }} as failed_runs,
        max(case when not succeeded then run_id end) as run_id
    from numbered
    group by feed_id, streak
)

select
    feed_id,
    streaks.started_at,
    ended_at,
    ({{ to_epoch('coalesce(ended_at, ' ~ dbt.current_timestamp() ~ ')') }} - {{ to_epoch('streaks.started_at') }}) / 3600
        as hours,
    failed_runs,
    run_id as last_run_id,
    error_class,
    error
from streaks
inner join {{ ref('int_runs') }} using (feed_id, run_id)

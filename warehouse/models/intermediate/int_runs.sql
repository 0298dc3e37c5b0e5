with runs as (
    select
        feed_id,
        run_id,
        -- The fetch of a saved snapshot is dated when it was saved.
        coalesce(min(case when step = 'parse' and success then started_at end), min(started_at)) as started_at,
        case
            when not {{ dbt.bool_or("case when step = 'fetch' then status != 'missed' end") }} then 'missed'
            -- A pull can fail after it has received some pages.
            when not {{ dbt.bool_or("case when step = 'fetch' then success and status != 'received' end") }} then 'failed'
            when {{ dbt.bool_or("status = 'published'") }} then 'published'
            when {{ dbt.bool_or("status = 'blocked'") }} then 'blocked'
            when {{ dbt.bool_or("status = 'failed' and step != 'fetch'") }} then 'failed'
            else 'unchanged'
        end as status,
        {{ dbt.bool_or("step = 'fetch' and not is_from_archive") }} as is_intake,
        {{ dbt.bool_or("step = 'validate'") }} as was_checked,
        {{ dbt.bool_or("step = 'validate' and total is not null") }} as was_judged,
        {{ dbt.bool_or("status in ('fetched', 'missed')") }} as has_polls,
        max(version_id) as version_id,
        max(sha256) as sha256,
        max(raw_path) as raw_path
    from {{ ref('stg_outcomes') }}
    group by feed_id, run_id
),

failures as (
    select
        feed_id,
        run_id,
        error_class,
        error,
        row_number() over (partition by feed_id, run_id order by step = 'fetch', started_at desc) as place
    from {{ ref('stg_outcomes') }}
    where not success and status != 'missed'
)

select runs.*, {{ dbt.bool_or('has_polls') }} over (partition by feed_id) as is_realtime, error_class, error
from runs
left join (select * from failures where place = 1) as last_failures using (feed_id, run_id)

with runs as (
    select
        *,
        cast(started_at as date) as dt,
        count(version_id) over (partition by feed_id) > 0 as is_timetable,
        {%- for name, keys in [('last_of_feed', 'feed_id'), ('last_of_version', 'feed_id, version_id')] %}
        max(case when was_judged then run_id end) over (
            partition by {{ keys }} order by started_at, run_id rows between unbounded preceding and current row
        ) as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ ref('int_runs') }}
),

-- An input that could not be read was not checked, but may have a finding that says why.
checks as (
    select *, row_number() over (partition by feed_id, dt order by started_at desc, run_id desc) = 1 as is_last
    from runs
    where is_intake and not is_realtime and (was_checked or run_id in (select run_id from {{ ref('stg_notices') }}))
)

select
    feed_id,
    dt,
    run_id,
    was_checked,
    coalesce(sha256, case when was_checked and not was_judged then last_of_feed end, run_id) as input_id,
    case when was_checked and not was_judged then
        case when version_id is null then last_of_feed else last_of_version end
    end as judged_in,
    version_id is not null as renewed_dated
from checks
where is_last or not is_timetable

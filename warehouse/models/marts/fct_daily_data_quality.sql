{% set cell = 'feed_id, dt, severity_tier, domain' %}

with notices as (
    select checks.dt, checks.input_id, checks.run_id as check_id, notices.*
    from {{ ref('int_daily_checks') }} as checks
    inner join {{ ref('stg_notices') }} as notices using (feed_id, run_id)
    union all
    select checks.dt, checks.input_id, checks.run_id as check_id, notices.*
    from {{ ref('int_daily_checks') }} as checks
    inner join {{ ref('stg_notices') }} as notices
        on notices.feed_id = checks.feed_id and notices.run_id = checks.judged_in
    where not (checks.renewed_dated and notices.is_dated)
    union all
    select cast(noticed_at as date) as dt, run_id as input_id, run_id as check_id, notices.*
    from {{ ref('stg_notices') }} as notices
    where run_id in (select run_id from {{ ref('int_runs') }} where is_realtime and is_intake)
),

by_check as (
    select
        {{ cell }},
        rule_id,
        input_id,
        sum(total) as findings,
        sum(case when is_waived then total end) as waived,
        count(*) > count(total) as was_skipped
    from notices
    group by {{ cell }}, rule_id, input_id, check_id
),

-- An input that comes again on the same day counts once.
by_input as (
    select
        {{ cell }},
        rule_id,
        max(findings) as findings,
        max(waived) as waived,
        {{ dbt.bool_or('was_skipped') }} as was_skipped
    from by_check
    group by {{ cell }}, rule_id, input_id
),

found as (
    select
        {{ cell }},
        {{ total('findings') }} as findings,
        {{ total('waived') }} as waived,
        count(distinct case when was_skipped then rule_id end) as rules_not_run
    from by_input
    group by {{ cell }}
),

feeds as (
    select feed_id, min(dt) as first_dt, greatest(max(dt), {{ today() }}) as last_dt
    from (
        select feed_id, cast(started_at as date) as dt from {{ ref('int_runs') }} where is_intake
        union all
        select feed_id, dt from found
        union all
        select feed_id, dt from {{ ref('int_daily_polls') }}
    ) as days
    group by feed_id
),

grid as (
    select feed_id, {{ add_days('first_dt', 'day_number') }} as dt, severity_tier, domain
    from feeds
    cross join {{ series('day_number', 0, dbt.datediff('first_dt', 'last_dt', 'day')) }}
    cross join ({{ listed('severity_tier', ['P0', 'P1', 'P2']) }}) as tiers
    cross join ({{ listed('domain', ['referential', 'temporal', 'spatial', 'format']) }}) as domains
),

checked as (
    select feed_id, dt, true as was_checked from {{ ref('int_daily_checks') }} where was_checked
    union distinct
    select feed_id, dt, true as was_checked from {{ ref('int_daily_polls') }} where fetched > undecodable
)

select
    {{ cell }},
    coalesce(findings, case when was_checked and coalesce(rules_not_run, 0) = 0 then 0 end) as findings,
    coalesce(waived, 0) as waived,
    case when was_checked then coalesce(rules_not_run, 0) end as rules_not_run
from grid
left join checked using (feed_id, dt)
left join found using ({{ cell }})

-- Ages are whole seconds, so their percentiles come from counts, exactly and without sorting the entities.
with ages as (
    select feed_id, dt, 'header' as kind, header_age_secs as age_secs, count(distinct snapshot_id) as weight
    from {{ ref('stg_realtime_entities') }}
    group by 1, 2, 4
    union all
    select feed_id, dt, 'entity' as kind, age_secs, count(*) as weight
    from {{ ref('stg_realtime_entities') }}
    group by 1, 2, 4
),

ranked as (
    select
        *,
        sum(weight) over (partition by feed_id, dt, kind order by age_secs) as so_far,
        sum(weight) over (partition by feed_id, dt, kind) as in_all
    from ages
    where age_secs is not null
),

{% set figures = [('header', 50), ('header', 90), ('entity', 50), ('entity', 90)] %}

percentiles as (
    select
        feed_id,
        dt
        {%- for kind, percent in figures %},
        min(case when kind = '{{ kind }}' and 100 * so_far >= {{ percent }} * in_all then age_secs end)
            as {{ kind }}_age_p{{ percent }}_secs
        {%- endfor %}
    from ranked
    group by feed_id, dt
)

select
    days.*,
    (fetched + unchanged) / nullif(polls, 0) as answered_share
    {%- for kind, percent in figures %},
    {{ kind }}_age_p{{ percent }}_secs
    {%- endfor %}
from {{ ref('int_daily_polls') }} as days
left join percentiles using (feed_id, dt)

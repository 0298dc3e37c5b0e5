{% set dated_rules = graph.sources['source.gateline.lake.notices'].source_meta.dated_rules if execute else [''] %}

select
    feed_id,
    run_id,
    rule_id,
    severity_tier,
    domain,
    total,
    waiver is not null as is_waived,
    rule_id in ('{{ dated_rules | join("', '") }}') as is_dated,
    noticed_at
from {{ source('lake', 'notices') }}

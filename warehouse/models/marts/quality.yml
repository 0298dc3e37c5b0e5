version: 2

models:
  - name: fct_daily_data_quality
    description: >
      Each feed, day in UTC, tier and domain, from the feed's first run to today. For a timetable it is the last input
      checked that day; for records and realtime, all the day's inputs. Replays do not count.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, dt, severity_tier, domain]}}
      - holds: {arguments: {condition: findings is null or findings > 0 or rules_not_run = 0}}
    columns:
      - name: findings
        description: 0 means checked and clean. Null means not checked, or nothing found while some rule could not run.
      - {name: waived, description: Those among the findings that the config waives.}
      - {name: rules_not_run, description: Null on a day when nothing was checked.}

  - name: fct_feed_outages
    description: Each unbroken series of failed or blocked runs of a feed.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, ended_at]}}
    columns:
      - {name: ended_at, description: When the next run that succeeded began; null while it goes on.}
      - {name: hours, description: "Up to its end, or else to the build."}
      - {name: error, description: That of its last run.}

  - name: fct_feed_health
    description: Each feed, and how long it has been failing as of the build.
    columns:
      - {name: feed_id, data_tests: [unique]}
      - {name: failing_since, description: The first of the failed or blocked runs since the last success.}

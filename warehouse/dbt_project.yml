# `gateline dbt` adds models/sources.yml and profiles.yml for a lake, and runs this.
name: gateline
profile: gateline
require-dbt-version: ">=1.10.5"

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true

vars:
  # Calendars that run from 1900 to 9999 are common. These bound the service dates; see fct_daily_feed_versions.
  days_back: 3660
  days_ahead: 731
  # Realtime data and taps from before this date are not read.
  since: "0001-01-01"

models:
  gateline:
    staging:
      +materialized: view
      +schema: staging
    intermediate:
      +materialized: table
      +schema: intermediate
    marts:
      +materialized: table

# gateline copies the database's file, so nothing may be left in its log.
on-run-end: "{{ 'checkpoint' if target.type == 'duckdb' else '' }}"

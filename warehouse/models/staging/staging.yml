version: 2

models:
  - name: stg_feed_versions
    description: Each publication of a timetable. `is_current` is false once its feed_date has been loaded again.
    columns:
      - {name: version_id, data_tests: [not_null]}
  - name: stg_timezones
    description: The time zone of each version, which is its first agency's.
  - name: stg_calendar
    description: A row for each service and day of the week on which it runs. Monday is 0.
  - name: stg_calendar_dates
    description: The dates that are added to a service or removed from it.
  - name: stg_stop_times
    description: Stop times in seconds. A flexible one departs as its window opens and arrives as it closes.
  - name: stg_realtime_entities
    description: A row for each vehicle position, trip update and alert of each snapshot, with its age.
  - name: stg_aligned_taps
    description: Each aligned tap, with its revenue, which for a refund is negative.
  - name: stg_outcomes
    description: Each step of each run, less those of retention. `is_from_archive` marks a run that read the lake's own raw files.
  - name: stg_notices
    description: Findings by run and rule. `total` is null for a rule that could not run.

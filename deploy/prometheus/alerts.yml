# Prometheus rules for gateline. Ages are worked out from timestamps, so they hold for a text file that is no longer
# being written.
groups:
  - name: gateline-quality
    rules:
      # The most findings that a feed may have for each of its recent records. Set your own here.
      - {record: "gateline:findings_per_record:limit", labels: {tier: P0, domain: referential}, expr: vector(0)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P0, domain: temporal}, expr: vector(0)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P0, domain: spatial}, expr: vector(0)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P0, domain: format}, expr: vector(0)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P1, domain: referential}, expr: vector(0.005)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P1, domain: temporal}, expr: vector(0.01)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P1, domain: spatial}, expr: vector(0.02)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P1, domain: format}, expr: vector(0.01)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P2, domain: referential}, expr: vector(0.1)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P2, domain: temporal}, expr: vector(0.25)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P2, domain: spatial}, expr: vector(0.1)}
      - {record: "gateline:findings_per_record:limit", labels: {tier: P2, domain: format}, expr: vector(0.25)}

      - record: gateline:findings_per_record
        expr: gateline_recent_findings / ignoring (tier, domain) group_left sum without (result) (gateline_recent_records)
      - record: gateline:quarantine_ratio
        expr: |
          sum without (result) (gateline_recent_records{result="quarantined"})
            / sum without (result) (gateline_recent_records{result!="duplicate"})

      - alert: GatelineP0Findings
        expr: |
          gateline:findings_per_record{tier="P0"}
            > on (tier, domain) group_left gateline:findings_per_record:limit
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.feed_id }} has {{ $value | printf \"%.3g\" }} P0 {{ $labels.domain }} findings for each record"
      - alert: GatelineP1Findings
        expr: |
          gateline:findings_per_record{tier="P1"}
            > on (tier, domain) group_left gateline:findings_per_record:limit
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feed_id }} has {{ $value | printf \"%.3g\" }} P1 {{ $labels.domain }} findings for each record"
      - alert: GatelineP2Findings
        expr: |
          gateline:findings_per_record{tier="P2"}
            > on (tier, domain) group_left gateline:findings_per_record:limit
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.feed_id }} has {{ $value | printf \"%.3g\" }} P2 {{ $labels.domain }} findings for each record"
      - alert: GatelineQuarantineRate
        expr: gateline:quarantine_ratio > 0.05
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feed_id }} has {{ $value | humanizePercentage }} of its new records in quarantine"

  - name: gateline-feeds
    rules:
      - alert: GatelineFeedFailing
        expr: gateline_feed_state{state="failing"} == 1
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.feed_id }} is failing; `gateline status` says why"
      - alert: GatelineFeedStale
        expr: time() - gateline_fresh_timestamp_seconds > gateline_stale_after_seconds
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.feed_id }} has not been fresh for {{ $value | humanizeDuration }}"
      - alert: GatelineFeedNeverRun
        expr: gateline_feed_state{state="never_run"} == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feed_id }} is in the config, and has never run"
      - alert: GatelineTimetableExpiring
        expr: 0 < gateline_service_end_timestamp_seconds - time() < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The timetable of {{ $labels.feed_id }} ends in {{ $value | humanizeDuration }}"
      - alert: GatelineTimetableExpired
        expr: time() - gateline_service_end_timestamp_seconds >= 0
        labels: {severity: critical}
        annotations:
          summary: "The timetable of {{ $labels.feed_id }} ended {{ $value | humanizeDuration }} ago"
      - alert: GatelineRequestsFailing
        expr: |
          sum without (status) (increase(gateline_responses_total{status!~"[23]..|ok"}[1h]))
            / (sum without (status) (increase(gateline_responses_total[1h])) >= 10) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests for {{ $labels.feed_id }} failed in the last hour"
      - alert: GatelineRevenueVariance
        expr: gateline_unreconciled_days > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feed_id }} and its settlements differ on {{ $value }} of the last days reconciled"
      - alert: GatelineTapsUnmatched
        expr: gateline_tap_match_ratio < 0.9
        labels: {severity: warning}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of the taps of {{ $labels.feed_id }} were given a trip"

  - name: gateline-process
    rules:
      - alert: GatelineAbsent
        expr: absent(gateline_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus has no metrics from gateline"
      - alert: GatelineSilent
        expr: time() - gateline_metrics_timestamp_seconds > 26 * 3600
        labels: {severity: critical}
        annotations:
          summary: "gateline last wrote its metrics {{ $value | humanizeDuration }} ago"
      - alert: GatelineLakeUnreadable
        expr: gateline_lake_readable == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "gateline cannot read its lake"

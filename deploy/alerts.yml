# A job is one ledger. Its instances all read the same books, so their gauges are combined with max, never sum.
groups:
  - name: allocledger-service
    rules:
      - alert: AllocledgerDown
        expr: up{job=~"allocledger.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
      - alert: AllocledgerDependencyDown
        expr: allocledger_dependency_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach {{ $labels.dependency }}."
      - alert: AllocledgerLogBroken
        expr: max by (job) (allocledger_log_broken) == 1
        labels: {severity: critical}
        annotations:
          summary: "The log in Kafka no longer matches the books, and writes are refused. See allocledger status."
      - alert: AllocledgerTopicUnsafe
        expr: max by (job) (allocledger_topic_unsafe) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Kafka may delete or lose the log, and writes are refused. See allocledger status."
      - alert: AllocledgerNoProjector
        expr: max by (job) (allocledger_projector_leading) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No instance is applying events to the books."
      - alert: AllocledgerStrayRecords
        expr: max by (job) (allocledger_stray_records) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} records are on added partitions, and so not in the books."
      - alert: AllocledgerLagging
        expr: max by (job) (allocledger_lag_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The reports are {{ $value | humanizeDuration }} behind the log."
      - alert: AllocledgerAnomaliesUnpublished
        expr: max by (job) (allocledger_unpublished_anomalies) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} changes of anomalies have not reached their topic."
      - alert: AllocledgerRequestsFailing
        expr: >-
          sum by (job) (rate(allocledger_http_request_duration_seconds_count{route=~".* /v1/.*", code=~"5.."}[5m]))
          / sum by (job) (rate(allocledger_http_request_duration_seconds_count{route=~".* /v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the API's requests fail."
      - alert: AllocledgerSeriesOmitted
        expr: max by (job) (allocledger_omitted_series) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} series are left out of the metrics. The reports are still whole."

  - name: allocledger-books
    rules:
      - alert: AllocledgerEventsNotCounted
        expr: >-
          sum by (job, outcome) (increase(allocledger_records_total{outcome=~"rejected|conflict"}[15m])) > 0
          unless on (job, outcome) label_replace(allocledger_unacknowledged_anomalies == 0, "outcome", "$1", "kind", "(.*)")
        labels: {severity: warning}
        annotations:
          summary: "Events did not reach the books. See allocledger anomalies --kind {{ $labels.outcome }}."
      - alert: AllocledgerClamping
        expr: >-
          sum by (job, resource) (increase(allocledger_clamps_total[15m])) > 0
          unless on (job) allocledger_unacknowledged_anomalies{kind="clamped"} == 0
        labels: {severity: warning}
        annotations:
          summary: "More {{ $labels.resource }} was given back than was held. See allocledger anomalies --kind clamped."
      - alert: AllocledgerNodesOvercommitted
        expr: max by (job) (allocledger_unacknowledged_anomalies{kind="overcommitted"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes have more allocated than their capacity. Releases may be missing."
      - alert: AllocledgerClusterSilent
        # A cluster that holds nothing, as after the import of an old log, is running up no bill.
        expr: >-
          time() - max by (job, cluster) (allocledger_cluster_last_record_timestamp_seconds) > 6 * 3600
          and max by (job, cluster) (allocledger_label_allocated) > 0
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.cluster }} has sent nothing for {{ $value | humanizeDuration }}, while its containers go on counting."
      - alert: AllocledgerClusterUncovered
        # A collector moves the coverage on every ten minutes. A cluster that is imported once a day or less is left alone.
        expr: >-
          time() - max by (job, cluster) (allocledger_cluster_covered_until_timestamp_seconds) > 1800
          and max by (job, cluster) (changes(allocledger_cluster_covered_until_timestamp_seconds[7d])) > 8
        labels: {severity: warning}
        annotations:
          summary: "No source has covered cluster {{ $labels.cluster }} for {{ $value | humanizeDuration }}. Its usage may be going unrecorded."
      - alert: AllocledgerBudgetNearlySpent
        expr: max without (instance) (allocledger_budget_spent_ratio) > 0.9
        labels: {severity: info}
        annotations:
          summary: "Team {{ $labels.team }} has spent {{ $value | humanizePercentage }} of a budget. See allocledger budgets."
      - alert: AllocledgerLabelFull
        expr: >-
          max by (job, cluster, label, resource) (allocledger_label_allocated / (allocledger_label_capacity > 0)) > 0.95
          and max by (job, cluster, label, resource) (allocledger_label_pending) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Label {{ $labels.label }} of {{ $labels.cluster }} has {{ $value | humanizePercentage }} of its {{ $labels.resource }} allocated, and work waits."

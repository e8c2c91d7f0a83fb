# promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: an instance is down, but not for a restart and not for another job
    interval: 1m
    input_series:
      - series: 'up{job="allocledger", instance="a"}'
        values: 1 0 1 0 0 0
      - series: 'up{job="other", instance="a"}'
        values: 0x5
    alert_rule_test:
      - {eval_time: 1m, alertname: AllocledgerDown, exp_alerts: []}
      - {eval_time: 4m, alertname: AllocledgerDown, exp_alerts: []}
      - eval_time: 5m
        alertname: AllocledgerDown
        exp_alerts:
          - exp_labels: {job: allocledger, severity: critical, instance: a}
            exp_annotations: {summary: "a cannot be scraped."}

  - name: Kafka is away
    interval: 1m
    input_series:
      - series: 'allocledger_dependency_up{job="allocledger", instance="a", dependency="kafka"}'
        values: 1 0 0 0
      - series: 'allocledger_dependency_up{job="allocledger", instance="a", dependency="postgres"}'
        values: 1x3
    alert_rule_test:
      - {eval_time: 2m, alertname: AllocledgerDependencyDown, exp_alerts: []}
      - eval_time: 3m
        alertname: AllocledgerDependencyDown
        exp_alerts:
          - exp_labels: {job: allocledger, severity: critical, instance: a, dependency: kafka}
            exp_annotations: {summary: "a cannot reach kafka."}

  - name: one instance that sees a broken log is enough
    interval: 1m
    input_series:
      - series: 'allocledger_log_broken{job="allocledger", instance="a"}'
        values: 0 1
      - series: 'allocledger_log_broken{job="allocledger", instance="b"}'
        values: 0 0
    alert_rule_test:
      - {eval_time: 0m, alertname: AllocledgerLogBroken, exp_alerts: []}
      - eval_time: 1m
        alertname: AllocledgerLogBroken
        exp_alerts:
          - exp_labels: {job: allocledger, severity: critical}
            exp_annotations: {summary: "The log in Kafka no longer matches the books, and writes are refused. See allocledger status."}

  - name: an unsafe topic is one that stays so for a minute
    interval: 1m
    input_series:
      - series: 'allocledger_topic_unsafe{job="allocledger", instance="a"}'
        values: 1 0 1 1
    alert_rule_test:
      - {eval_time: 2m, alertname: AllocledgerTopicUnsafe, exp_alerts: []}
      - eval_time: 3m
        alertname: AllocledgerTopicUnsafe
        exp_alerts:
          - exp_labels: {job: allocledger, severity: critical}
            exp_annotations: {summary: "Kafka may delete or lose the log, and writes are refused. See allocledger status."}

  - name: a standby and a takeover are fine, and no leader is not
    interval: 1m
    input_series:
      - series: 'allocledger_projector_leading{job="allocledger", instance="a"}'
        values: 1 1 1 0x6
      - series: 'allocledger_projector_leading{job="allocledger", instance="b"}'
        values: 0 0 0 0 1 1 1 0 0 0
    alert_rule_test:
      - {eval_time: 3m, alertname: AllocledgerNoProjector, exp_alerts: []}
      - {eval_time: 6m, alertname: AllocledgerNoProjector, exp_alerts: []}
      - eval_time: 9m
        alertname: AllocledgerNoProjector
        exp_alerts:
          - exp_labels: {job: allocledger, severity: critical}
            exp_annotations: {summary: "No instance is applying events to the books."}

  - name: stray records count once, however many instances see them
    interval: 1m
    input_series:
      - series: 'allocledger_stray_records{job="allocledger", instance="a"}'
        values: 0 7
      - series: 'allocledger_stray_records{job="allocledger", instance="b"}'
        values: 0 7
    alert_rule_test:
      - {eval_time: 0m, alertname: AllocledgerStrayRecords, exp_alerts: []}
      - eval_time: 1m
        alertname: AllocledgerStrayRecords
        exp_alerts:
          - exp_labels: {job: allocledger, severity: critical}
            exp_annotations: {summary: "7 records are on added partitions, and so not in the books."}

  - name: lag that lasts, and not that of an import
    interval: 1m
    input_series:
      - series: 'allocledger_lag_seconds{job="allocledger", instance="a"}'
        values: 0 150 200 0 0+60x10
    alert_rule_test:
      - {eval_time: 2m, alertname: AllocledgerLagging, exp_alerts: []}
      - {eval_time: 11m, alertname: AllocledgerLagging, exp_alerts: []}
      - eval_time: 12m
        alertname: AllocledgerLagging
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning}
            exp_annotations: {summary: "The reports are 8m 0s behind the log."}

  - name: the publisher is stuck
    interval: 1m
    input_series:
      - series: 'allocledger_unpublished_anomalies{job="allocledger", instance="a"}'
        values: 3 0 4x10
    alert_rule_test:
      - {eval_time: 11m, alertname: AllocledgerAnomaliesUnpublished, exp_alerts: []}
      - eval_time: 12m
        alertname: AllocledgerAnomaliesUnpublished
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning}
            exp_annotations: {summary: "4 changes of anomalies have not reached their topic."}

  - name: failures are a share of the API alone
    interval: 1m
    input_series:
      - series: 'allocledger_http_request_duration_seconds_count{job="allocledger", instance="a", route="POST /v1/events", code="200"}'
        values: 0+90x30
      - series: 'allocledger_http_request_duration_seconds_count{job="allocledger", instance="a", route="POST /v1/events", code="503"}'
        values: 0x12 10+10x17
      - series: 'allocledger_http_request_duration_seconds_count{job="allocledger", instance="a", route="GET /readyz", code="503"}'
        values: 0+500x30
    alert_rule_test:
      - {eval_time: 12m, alertname: AllocledgerRequestsFailing, exp_alerts: []}
      - eval_time: 30m
        alertname: AllocledgerRequestsFailing
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning}
            exp_annotations: {summary: "10% of the API's requests fail."}

  - name: series are left out
    interval: 1m
    input_series:
      - series: 'allocledger_omitted_series{job="allocledger", instance="a"}'
        values: 0 13x15
    alert_rule_test:
      - {eval_time: 15m, alertname: AllocledgerSeriesOmitted, exp_alerts: []}
      - eval_time: 16m
        alertname: AllocledgerSeriesOmitted
        exp_alerts:
          - exp_labels: {job: allocledger, severity: info}
            exp_annotations: {summary: "13 series are left out of the metrics. The reports are still whole."}

  - name: a rejected event, but not a duplicate or a restart
    interval: 1m
    input_series:
      - series: 'allocledger_records_total{job="allocledger", instance="a", outcome="rejected"}'
        values: 5 5 0 0 1x20
      - series: 'allocledger_records_total{job="allocledger", instance="a", outcome="duplicate"}'
        values: 0+9x24
    alert_rule_test:
      - {eval_time: 3m, alertname: AllocledgerEventsNotCounted, exp_alerts: []}
      - eval_time: 4m
        alertname: AllocledgerEventsNotCounted
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning, outcome: rejected}
            exp_annotations: {summary: "Events did not reach the books. See allocledger anomalies --kind rejected."}
      - {eval_time: 20m, alertname: AllocledgerEventsNotCounted, exp_alerts: []}

  - name: a clamp names its resource
    interval: 1m
    input_series:
      - series: 'allocledger_clamps_total{job="allocledger", instance="a", resource="memory"}'
        values: 0 0 1x20
      - series: 'allocledger_clamps_total{job="allocledger", instance="a", resource="cpu"}'
        values: 0x22
    alert_rule_test:
      - {eval_time: 1m, alertname: AllocledgerClamping, exp_alerts: []}
      - eval_time: 2m
        alertname: AllocledgerClamping
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning, resource: memory}
            exp_annotations: {summary: "More memory was given back than was held. See allocledger anomalies --kind clamped."}
      - {eval_time: 18m, alertname: AllocledgerClamping, exp_alerts: []}

  - name: nodes stay overcommitted
    interval: 1m
    input_series:
      - series: 'allocledger_unacknowledged_anomalies{job="allocledger", instance="a", kind="overcommitted"}'
        values: 0 2x30
      - series: 'allocledger_unacknowledged_anomalies{job="allocledger", instance="a", kind="clamped"}'
        values: 9x31
    alert_rule_test:
      - {eval_time: 30m, alertname: AllocledgerNodesOvercommitted, exp_alerts: []}
      - eval_time: 31m
        alertname: AllocledgerNodesOvercommitted
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning}
            exp_annotations: {summary: "2 nodes have more allocated than their capacity. Releases may be missing."}

  - name: what has been acknowledged raises no alert
    interval: 1m
    input_series:
      - series: 'allocledger_clamps_total{job="allocledger", instance="a", resource="memory"}'
        values: 0 1x9
      - series: 'allocledger_records_total{job="allocledger", instance="a", outcome="rejected"}'
        values: 0 1x9
      - series: 'allocledger_unacknowledged_anomalies{job="allocledger", instance="a", kind="clamped"}'
        values: 0 1 1 0x7
      - series: 'allocledger_unacknowledged_anomalies{job="allocledger", instance="a", kind="rejected"}'
        values: 0 1 1 0x7
    alert_rule_test:
      - {eval_time: 5m, alertname: AllocledgerClamping, exp_alerts: []}
      - {eval_time: 5m, alertname: AllocledgerEventsNotCounted, exp_alerts: []}

  - name: a cluster that was followed stops being covered
    interval: 1m
    input_series:
      - series: 'allocledger_cluster_covered_until_timestamp_seconds{job="allocledger", instance="a", cluster="prod"}'
        values: 0+60x20 1200x40
      - series: 'allocledger_cluster_covered_until_timestamp_seconds{job="allocledger", instance="a", cluster="imported"}'
        values: 0x60
    alert_rule_test:
      - {eval_time: 50m, alertname: AllocledgerClusterUncovered, exp_alerts: []}
      - eval_time: 51m
        alertname: AllocledgerClusterUncovered
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning, cluster: prod}
            exp_annotations: {summary: "No source has covered cluster prod for 31m 0s. Its usage may be going unrecorded."}

  - name: a budget is nearly spent
    interval: 1m
    input_series:
      - series: 'allocledger_budget_spent_ratio{job="allocledger", instance="a", team="web", first_month="2026-03", last_month="2026-03"}'
        values: 0.9 0.95
    alert_rule_test:
      - {eval_time: 0m, alertname: AllocledgerBudgetNearlySpent, exp_alerts: []}
      - eval_time: 1m
        alertname: AllocledgerBudgetNearlySpent
        exp_alerts:
          - exp_labels: {job: allocledger, severity: info, team: web, first_month: 2026-03, last_month: 2026-03}
            exp_annotations: {summary: "Team web has spent 95% of a budget. See allocledger budgets."}

  - name: silence matters only while something is allocated
    interval: 1m
    input_series:
      - series: 'allocledger_cluster_last_record_timestamp_seconds{job="allocledger", instance="a", cluster="prod"}'
        values: 0x420
      - series: 'allocledger_cluster_last_record_timestamp_seconds{job="allocledger", instance="a", cluster="old"}'
        values: 0x420
      - series: 'allocledger_label_allocated{job="allocledger", instance="a", cluster="prod", label="a", resource="gpu"}'
        values: 8x420
      - series: 'allocledger_label_allocated{job="allocledger", instance="a", cluster="old", label="a", resource="gpu"}'
        values: 0x420
    alert_rule_test:
      - {eval_time: 6h, alertname: AllocledgerClusterSilent, exp_alerts: []}
      - eval_time: 7h
        alertname: AllocledgerClusterSilent
        exp_alerts:
          - exp_labels: {job: allocledger, severity: warning, cluster: prod}
            exp_annotations: {summary: "Cluster prod has sent nothing for 7h 0m 0s, while its containers go on counting."}

  - name: a full label matters only if work waits and its capacity is known
    interval: 1m
    input_series:
      - series: 'allocledger_label_capacity{job="allocledger", instance="a", cluster="prod", label="full", resource="gpu"}'
        values: 8x60
      - series: 'allocledger_label_allocated{job="allocledger", instance="a", cluster="prod", label="full", resource="gpu"}'
        values: 8x60
      - series: 'allocledger_label_pending{job="allocledger", instance="a", cluster="prod", label="full", resource="gpu"}'
        values: 2x60
      - series: 'allocledger_label_capacity{job="allocledger", instance="a", cluster="prod", label="calm", resource="gpu"}'
        values: 8x60
      - series: 'allocledger_label_allocated{job="allocledger", instance="a", cluster="prod", label="calm", resource="gpu"}'
        values: 8x60
      - series: 'allocledger_label_pending{job="allocledger", instance="a", cluster="prod", label="calm", resource="gpu"}'
        values: 0x60
      - series: 'allocledger_label_capacity{job="allocledger", instance="a", cluster="prod", label="unknown", resource="gpu"}'
        values: 0x60
      - series: 'allocledger_label_allocated{job="allocledger", instance="a", cluster="prod", label="unknown", resource="gpu"}'
        values: 8x60
      - series: 'allocledger_label_pending{job="allocledger", instance="a", cluster="prod", label="unknown", resource="gpu"}'
        values: 2x60
    alert_rule_test:
      - {eval_time: 59m, alertname: AllocledgerLabelFull, exp_alerts: []}
      - eval_time: 1h
        alertname: AllocledgerLabelFull
        exp_alerts:
          - exp_labels: {job: allocledger, severity: info, cluster: prod, label: full, resource: gpu}
            exp_annotations: {summary: "Label full of prod has 100% of its gpu allocated, and work waits."}

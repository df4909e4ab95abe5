# promtool test rules alerts.test.yml. Each alert stays quiet on a near miss, then fires.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a stalled worker, beside a busy one and an idle one
    interval: 1m
    input_series:
      - {series: 'toxsieve_lag_records{instance="stalled",partition="0"}', values: 5x30}
      - {series: 'toxsieve_batch_records_count{instance="stalled"}', values: 0+9x10 90x20}
      - {series: 'toxsieve_lag_records{instance="busy",partition="1"}', values: 5x30}
      - {series: 'toxsieve_batch_records_count{instance="busy"}', values: 0+9x30}
      - {series: 'toxsieve_lag_records{instance="idle",partition="2"}', values: 0x30}
      - {series: 'toxsieve_batch_records_count{instance="idle"}', values: 7x30}
    alert_rule_test:
      - {alertname: ToxsieveStalled, eval_time: 12m}
      - alertname: ToxsieveStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, instance: stalled}
            exp_annotations: {summary: stalled has comments waiting and judges none.}

  - name: one worker gone, then the other cut off from Kafka
    interval: 1m
    input_series:
      - {series: 'toxsieve_assigned_partitions{instance="a"}', values: 2x3 stale}
      - {series: 'toxsieve_kafka_reachable{instance="a"}', values: 1x3 stale}
      - {series: 'toxsieve_assigned_partitions{instance="b"}', values: 4x30}
      - {series: 'toxsieve_kafka_reachable{instance="b"}', values: 1x15 0x15}
    alert_rule_test:
      - {alertname: ToxsieveDown, eval_time: 15m}
      - alertname: ToxsieveDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No worker is reading from Kafka.}

  - name: a quick change of leader, then none, beside a worker cut off from Kafka
    interval: 1m
    input_series:
      - {series: 'toxsieve_silent_partitions{instance="a"}', values: 0x4 1 1 0x4 1x10}
      - {series: 'toxsieve_kafka_reachable{instance="a"}', values: 1x22}
      - {series: 'toxsieve_silent_partitions{instance="b"}', values: 4x22}
      - {series: 'toxsieve_kafka_reachable{instance="b"}', values: 0x22}
    alert_rule_test:
      - {alertname: ToxsievePartitionSilent, eval_time: 6m}
      - alertname: ToxsievePartitionSilent
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a cannot read some of its partitions.}

  - name: half a minute of lag, then two minutes
    interval: 1m
    input_series:
      - {series: 'toxsieve_lag_records{partition="0"}', values: 3000x20 12000x20}
      - {series: toxsieve_batch_records_sum, values: 0+6000x41}
    alert_rule_test:
      - {alertname: ToxsieveLag, eval_time: 20m}
      - alertname: ToxsieveLag
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The workers are more than a minute behind.}

  - name: a trickle of dead letters, then one in twenty
    interval: 1m
    input_series:
      - {series: 'toxsieve_dead_letters_total{cause="invalid_json"}', values: 0+2x20 90+50x20}
      - {series: toxsieve_batch_records_sum, values: 0+1000x41}
    alert_rule_test:
      - {alertname: ToxsieveDeadLetters, eval_time: 20m}
      - alertname: ToxsieveDeadLetters
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: More than 1% of records get no verdict.}

  - name: records that expired before a worker's first scrape
    interval: 1m
    input_series:
      - {series: 'toxsieve_expired_records_total{instance="a"}', values: 30x60}
      - {series: 'toxsieve_expired_records_total{instance="b"}', values: 0x60}
    alert_rule_test:
      - alertname: ToxsieveRecordsExpired
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: Kafka deleted comments before they were judged.}
      - {alertname: ToxsieveRecordsExpired, eval_time: 40m}

  - name: a steady flag rate, then a model that flags nothing
    interval: 5m
    input_series:
      - {series: 'toxsieve_comments_total{action="allow"}', values: 0+950x100}
      - {series: 'toxsieve_comments_total{action="review"}', values: 0+50x60 3000x40}
    alert_rule_test:
      - {alertname: ToxsieveFlagRateDrift, eval_time: 5h}
      - alertname: ToxsieveFlagRateDrift
        eval_time: 6h30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The share of flagged comments has doubled or halved against the last week's.

  - name: a blip of the registry, then a lasting fault
    interval: 1m
    input_series:
      - {series: 'toxsieve_model_current{instance="a"}', values: 1 0 0 1x5 0x10}
    alert_rule_test:
      - {alertname: ToxsieveSwapFailed, eval_time: 2m}
      - alertname: ToxsieveSwapFailed
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a cannot follow the registry, and serves its old model."}

  - name: a trainer whose last success grows old
    interval: 5m
    input_series:
      - {series: toxsieve_retrain_last_success_timestamp_seconds, values: 0x720}
      - {series: 'toxsieve_retrain_last_outcome{outcome="failed"}', values: 1x720}
    alert_rule_test:
      - {alertname: ToxsieveModelStale, eval_time: 47h}
      - alertname: ToxsieveModelStale
        eval_time: 57h
        exp_alerts: &stale
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Retraining has not completed a round in two days, or since it started.

  - name: a trainer that is killed in every round
    interval: 5m
    input_series:
      - {series: toxsieve_assigned_partitions, values: 1x120}
    alert_rule_test:
      - {alertname: ToxsieveModelStale, eval_time: 7h}
      - {alertname: ToxsieveModelStale, eval_time: 9h, exp_alerts: *stale}

# Each alert has an entry under its name in docs/runbook.md.
groups:
  - name: toxsieve
    rules:
      - alert: ToxsieveStalled
        expr: >-
          sum by (job, instance) (toxsieve_lag_records) > 0
          unless on (job, instance) rate(toxsieve_batch_records_count[3m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has comments waiting and judges none."

      - alert: ToxsieveDown
        expr: absent(toxsieve_assigned_partitions > 0 and toxsieve_kafka_reachable == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker is reading from Kafka.

      - alert: ToxsievePartitionSilent
        # With no broker at all, ToxsieveDown says it.
        expr: toxsieve_silent_partitions > 0 and toxsieve_kafka_reachable == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read some of its partitions."

      - alert: ToxsieveLag
        # Over a minute's work, and not a few records on a quiet site.
        expr: >-
          sum(toxsieve_lag_records) > 1000
          and sum(toxsieve_lag_records) > 60 * sum(rate(toxsieve_batch_records_sum[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The workers are more than a minute behind.

      - alert: ToxsieveDeadLetters
        expr: >-
          sum(increase(toxsieve_dead_letters_total[15m])) >= 10
          and sum(rate(toxsieve_dead_letters_total[15m]))
          > 0.01 * sum(rate(toxsieve_batch_records_sum[15m]))
        labels: {severity: warning}
        annotations:
          summary: More than 1% of records get no verdict.

      - alert: ToxsieveRecordsExpired
        # The counter can rise before the first scrape, so a new series counts too.
        expr: >-
          toxsieve_expired_records_total > 0
          unless toxsieve_expired_records_total == toxsieve_expired_records_total offset 30m
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted comments before they were judged.

      - record: toxsieve:flagged:ratio_rate1h
        expr: >-
          sum(rate(toxsieve_comments_total{action=~"review|block"}[1h]))
          / sum(rate(toxsieve_comments_total[1h]))
          and sum(increase(toxsieve_comments_total[1h])) > 1000

      - alert: ToxsieveFlagRateDrift
        expr: >-
          abs(log2(
          toxsieve:flagged:ratio_rate1h / avg_over_time(toxsieve:flagged:ratio_rate1h[7d] offset 2h)
          )) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The share of flagged comments has doubled or halved against the last week's.

      - alert: ToxsieveSwapFailed
        expr: toxsieve_model_current == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot follow the registry, and serves its old model."

      - alert: ToxsieveModelStale
        # The second part finds a trainer that always fails or is killed, and so reports no time.
        expr: >-
          time() - max(toxsieve_retrain_last_success_timestamp_seconds) > 2 * 86400
          or absent(toxsieve_retrain_last_success_timestamp_seconds)
        # Longer than the wait for a schedule's first round.
        for: 8h
        labels: {severity: warning}
        annotations:
          summary: Retraining has not completed a round in two days, or since it started.

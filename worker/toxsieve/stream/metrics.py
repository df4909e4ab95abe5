"""The stream's metrics. They are updated once a batch, and never hold comment text."""

import time
from itertools import product
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from toxsieve.scoring.histogram import BulkHistogram
from toxsieve.scoring.metrics import count_verdicts
from toxsieve.stream.batching import Batch
from toxsieve.stream.judging import Outcome
from toxsieve.stream.unreadable import Cause

_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10, 60, 600]

DEAD_LETTERS = Counter("toxsieve_dead_letters", "Records that could not be judged.", ["cause"])
TOMBSTONES = Counter("toxsieve_tombstones", "Records with no value, skipped.")
BATCH_RECORDS = Histogram(
    "toxsieve_batch_records", "Records in a batch.", buckets=[2**power for power in range(12)]
)
LATENCY_SECONDS = BulkHistogram(
    "toxsieve_latency_seconds", "Time from a record's timestamp to its confirmed output.", _SECONDS
)
STEP_SECONDS = Histogram(
    "toxsieve_step_seconds", "Time that a batch spends in each step.", ["step"], buckets=_SECONDS
)
BATCHES_IN_FLIGHT = Gauge("toxsieve_batches_in_flight", "Batches read and not yet confirmed.")
ASSIGNED_PARTITIONS = Gauge("toxsieve_assigned_partitions", "Partitions this worker reads.")
SILENT_PARTITIONS = Gauge("toxsieve_silent_partitions", "Those of them that do not answer.")
LAG = Gauge("toxsieve_lag_records", "Offsets not yet judged.", ["partition"])
OFFSET_RESETS = Counter("toxsieve_offset_resets", "Restarts from a partition's start.", ["reason"])
EXPIRED = Counter("toxsieve_expired_records", "Offsets that Kafka deleted before they were judged.")
KAFKA_REACHABLE = Gauge("toxsieve_kafka_reachable", "1 if a broker answered the last check.")
SCHEMA_RETRIES = Counter("toxsieve_schema_registry_retries", "Waits for the Schema Registry.")
SAMPLES = Counter("toxsieve_samples", "Comments drawn for the trainer.", ["kind", "outcome"])
AUDITS = Counter("toxsieve_audits", "The ensemble's view of sure first-stage calls.", ["outcome"])

# A series that starts at zero lets a rate see its first increase.
for _counter, _values in {
    DEAD_LETTERS: [get_args(Cause)],
    OFFSET_RESETS: [("no_commit", "out_of_range")],
    SAMPLES: [("audited", "escalated"), ("published", "dropped")],
    AUDITS: [("agreed", "missed", "overflagged")],
}.items():
    for _labels in product(*_values):
        _counter.labels(*_labels)

_STEPS = [STEP_SECONDS.labels(step) for step in ("wait", "decode", "score", "publish")]


def count_delivered(batch: Batch, outcome: Outcome) -> None:
    count_verdicts(outcome.verdicts)
    for _, cause in outcome.dead_letters:
        DEAD_LETTERS.labels(cause).inc()
    TOMBSTONES.inc(outcome.tombstones)
    BATCH_RECORDS.observe(len(batch.records))

    now_ms = time.time() * 1000
    stamps = [record.timestamp for record in batch.records]
    LATENCY_SECONDS.observe([(now_ms - stamp) / 1000 for stamp in stamps if 0 < stamp <= now_ms])
    starts = [batch.opened_at, outcome.started_at, outcome.decoded_at, outcome.scored_at]
    for step, start, end in zip(_STEPS, starts, [*starts[1:], time.monotonic()], strict=True):
        step.observe(end - start)


def count_audit(first: float, ensemble: float, threshold: float) -> None:
    if (first >= threshold) == (ensemble >= threshold):
        AUDITS.labels("agreed").inc()
    else:
        AUDITS.labels("missed" if ensemble > first else "overflagged").inc()

"""Every metric of the worker. They are updated once a batch, and never hold comment text."""

import logging
import time
from collections import Counter as Tally
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, Info, start_http_server

from toxsieve.errors import SettingsError
from toxsieve.stream.batching import Batch
from toxsieve.stream.decoding import Cause
from toxsieve.stream.judging import Outcome

log = logging.getLogger(__name__)

COMMENTS = Counter("toxsieve_comments", "Comments judged.", ["action", "stage"])
DEAD_LETTERS = Counter("toxsieve_dead_letters", "Records that could not be read.", ["cause"])
TOMBSTONES = Counter("toxsieve_tombstones", "Records with no value, skipped.")
BATCH_RECORDS = Histogram(
    "toxsieve_batch_records", "Records in a batch.", buckets=[2**power for power in range(12)]
)
SCORING_SECONDS = Histogram("toxsieve_scoring_seconds", "Time to decode and score a batch.")
DELIVERY_SECONDS = Histogram(
    "toxsieve_delivery_seconds", "Time from a batch's first record to its last confirmation."
)
BATCHES_IN_FLIGHT = Gauge("toxsieve_batches_in_flight", "Batches read and not yet confirmed.")
ASSIGNED_PARTITIONS = Gauge("toxsieve_assigned_partitions", "Partitions this worker reads.")
KAFKA_REACHABLE = Gauge("toxsieve_kafka_reachable", "1 if a broker answered the last check.")
MODEL = Info("toxsieve_model", "The snapshot that scores.")

# A series that starts at zero lets a rate see its first increase.
for _cause in get_args(Cause):
    DEAD_LETTERS.labels(_cause)


def serve_metrics(host: str, port: int) -> None:
    try:
        server, _ = start_http_server(port, host)
    except OSError as error:
        raise SettingsError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)


def count_delivered(batch: Batch, outcome: Outcome) -> None:
    kinds = Tally((verdict["action"], verdict["stage"]) for verdict in outcome.verdicts)
    for (action, stage), count in kinds.items():
        COMMENTS.labels(action, stage or "none").inc(count)
    for _, cause in outcome.dead_letters:
        DEAD_LETTERS.labels(cause).inc()
    TOMBSTONES.inc(outcome.tombstones)
    BATCH_RECORDS.observe(len(batch.records))
    SCORING_SECONDS.observe(outcome.seconds)
    DELIVERY_SECONDS.observe(time.monotonic() - batch.opened_at)

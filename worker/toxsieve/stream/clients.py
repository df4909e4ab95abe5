"""The worker's Kafka clients, and why each is set as it is."""

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient

from toxsieve.kafka import connection
from toxsieve.settings import WorkerSettings

_LONGEST_MS = 2**31 - 1


def admin_client(settings: WorkerSettings) -> AIOKafkaAdminClient:
    return AIOKafkaAdminClient(**connection(settings))


def comment_consumer(settings: WorkerSettings) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        **connection(settings),
        group_id=settings.group,
        enable_auto_commit=False,
        # The fetcher resets offsets itself, so that it can say when records were lost.
        auto_offset_reset="none",
        # How soon added partitions are noticed.
        metadata_max_age_ms=5_000,
        isolation_level="read_committed",
        fetch_max_bytes=4 * 2**20,
        max_partition_fetch_bytes=256 * 2**10,
        fetch_max_wait_ms=settings.fetch_wait_ms,
        session_timeout_ms=settings.session_timeout_ms,
        heartbeat_interval_ms=min(1000, settings.session_timeout_ms // 3),
        rebalance_timeout_ms=30_000,
        # Back-pressure stops the polling, and must not cost the worker its partitions.
        max_poll_interval_ms=_LONGEST_MS,
    )


def verdict_producer(settings: WorkerSettings) -> AIOKafkaProducer:
    return AIOKafkaProducer(
        **connection(settings), enable_idempotence=True, max_batch_size=128 * 2**10
    )


def dead_letter_producer(settings: WorkerSettings) -> AIOKafkaProducer:
    # Not idempotent: a record refused for its size would leave a gap in the sequence numbers,
    # and the broker would then refuse every later one. Only the broker judges size, because it
    # does so after compression.
    return AIOKafkaProducer(
        **connection(settings), acks="all", compression_type="zstd", max_request_size=_LONGEST_MS
    )


def sample_producer(settings: WorkerSettings) -> AIOKafkaProducer:
    # Not idempotent, so that it gives up in an outage instead of queueing.
    return AIOKafkaProducer(**connection(settings), compression_type="zstd")

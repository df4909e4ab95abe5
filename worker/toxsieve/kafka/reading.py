"""Reads a topic up to its present end, with no consumer group."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError

from toxsieve.errors import BrokerError
from toxsieve.kafka.connecting import connected, connection
from toxsieve.settings import BrokerSettings

STALL_SECONDS = 60
RECORDS_PER_TAKE = 500

Spans = dict[TopicPartition, range]


def read_topic(
    settings: BrokerSettings,
    topic: str,
    *,
    since: float | None = None,
    start: Mapping[int, int] | None = None,
    last: int | None = None,
) -> Iterator[ConsumerRecord]:
    """The committed records that the topic holds at this call, each partition in order.

    It begins at `since`, in seconds since 1970, at each partition's offset in `start`, or
    `last` offsets from its end. Tombstones are included, and a missing topic has no records.
    Raises BrokerError.
    """
    spans = asyncio.run(_spans(settings, topic, since, start or {}))
    return _read(settings, {each: span[-(last or 0) :] for each, span in spans.items()})


async def _spans(
    settings: BrokerSettings, topic: str, since: float | None, start: Mapping[int, int]
) -> Spans:
    async with connected(AIOKafkaAdminClient(**connection(settings)), settings) as admin:
        # Asking about the topic by name would make many brokers create it.
        partitions = [
            TopicPartition(topic, partition["partition"])
            for described in await admin.describe_topics()
            if described["topic"] == topic
            for partition in described["partitions"]
        ]
        if not partitions:
            await _refuse_if_hidden(admin, topic)
            return {}
    async with connected(_consumer(settings), settings) as consumer:
        consumer.assign(partitions)
        consumer.pause(*partitions)
        ends = await consumer.end_offsets(partitions)
        starts = await consumer.beginning_offsets(partitions)
        if since is not None:
            times = dict.fromkeys(partitions, max(0, int(since * 1000)))
            found = await consumer.offsets_for_times(times)
            starts = {each: found[each].offset if found[each] else ends[each] for each in found}
    return {p: range(max(starts[p], start.get(p.partition, 0)), ends[p]) for p in partitions}


async def _refuse_if_hidden(admin: AIOKafkaAdminClient, topic: str) -> None:
    """Kafka does not list a topic that we may not read, and it must not pass for an empty one."""
    with suppress(KafkaError):
        (answer,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
        if answer.resources[0][0] == TopicAuthorizationFailedError.errno:
            raise BrokerError(f"Kafka does not let this user read the topic '{topic}'")


def _read(settings: BrokerSettings, spans: Spans) -> Iterator[ConsumerRecord]:
    parts = read_spans(settings, spans)

    async def next_part() -> list[ConsumerRecord] | None:
        return await anext(parts, None)

    with asyncio.Runner() as runner:
        try:
            while (records := runner.run(next_part())) is not None:
                yield from records
        finally:
            runner.run(parts.aclose())


async def read_spans(
    settings: BrokerSettings, spans: Spans
) -> AsyncGenerator[list[ConsumerRecord], None]:
    """The committed records at those offsets, some at a time. Raises BrokerError."""
    if not (unread := {partition: span for partition, span in spans.items() if span}):
        return
    try:
        async with connected(_consumer(settings), settings) as consumer:
            consumer.assign(list(unread))
            for partition, span in unread.items():
                consumer.seek(partition, span.start)
            while unread:
                yield await _take(consumer, unread)
    except KafkaError as error:
        raise BrokerError(f"cannot read from Kafka at {settings.brokers}: {error}") from error


async def _take(consumer: AIOKafkaConsumer, unread: Spans) -> list[ConsumerRecord]:
    """The next records. Partitions that have reached their end leave `unread`."""
    records: list[ConsumerRecord] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(STALL_SECONDS):
            while unread and not records:
                fetched = await consumer.getmany(timeout_ms=100, max_records=RECORDS_PER_TAKE)
                for partition, span in list(unread.items()):
                    records += (r for r in fetched.get(partition, ()) if r.offset < span.stop)
                    # The last offsets may be transaction markers, which are never handed over.
                    if await consumer.position(partition) >= span.stop:
                        consumer.pause(partition)
                        del unread[partition]
            return records
    raise BrokerError(f"Kafka sent nothing of the topic '{min(unread).topic}' for a minute")


def _consumer(settings: BrokerSettings) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        **connection(settings),
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        fetch_max_bytes=4 * 2**20,
        fetch_max_wait_ms=100,
    )

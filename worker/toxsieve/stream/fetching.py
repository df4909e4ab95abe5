"""Takes records from the consumer, and deals with what can go wrong in that."""

import asyncio
import logging
from collections.abc import Sequence

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError

from toxsieve.stream import metrics

log = logging.getLogger(__name__)

# The consumer counts records, not bytes, and a small compressed fetch can hold a great many
# large records. Taking a few at a time, unless the last were small, keeps the rest compressed.
FEW_RECORDS, MANY_RECORDS = 4, 64
SMALL_RECORD_BYTES = 4096
MAX_FAULTS_IN_A_ROW = 30


class Fetcher:
    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        # For each partition, the offsets of the first and the last record of this assignment.
        self.first: dict[TopicPartition, int] = {}
        self.last: dict[TopicPartition, int] = {}
        self._consumer = consumer
        self._at_once = FEW_RECORDS
        self._faults = 0

    async def take(self, seconds: float) -> Sequence[ConsumerRecord]:
        """Waits up to that long. It does not yield to the event loop once it holds records."""
        try:
            fetched = await self._consumer.getmany(
                timeout_ms=seconds * 1000, max_records=self._at_once
            )
        except KafkaError as error:
            await self._recover(error)
            return ()
        self._faults = 0
        taken = []
        for partition, records in fetched.items():
            self.first.setdefault(partition, records[0].offset)
            self.last[partition] = records[-1].offset
            taken += records
            small = records[-1].serialized_value_size < SMALL_RECORD_BYTES
            self._at_once = MANY_RECORDS if small else FEW_RECORDS
        return taken

    def forget(self) -> None:
        self.first.clear()
        self.last.clear()

    async def _recover(self, error: KafkaError) -> None:
        if isinstance(error, NoOffsetForPartitionError):
            metrics.OFFSET_RESETS.labels("no_commit").inc()
            partition = error.args[0]
            log.info("Partition %d has no commit: reading it from the start", partition.partition)
            await self._rewind(partition)
        elif isinstance(error, OffsetOutOfRangeError):
            metrics.OFFSET_RESETS.labels("out_of_range").inc()
            ((partition, offset),) = error.args[0].items()
            _report_expiry(partition, offset, await self._rewind(partition))
        # aiokafka raises its base class for answers that it does not expect, such as that of a
        # coordinator which is still loading, and carries on once we have seen it.
        elif (error.retriable or type(error) is KafkaError) and self._faults < MAX_FAULTS_IN_A_ROW:
            self._faults += 1
            log.warning("Kafka's consumer is retrying after: %s", error)
            await asyncio.sleep(1)
        else:
            raise error

    async def _rewind(self, partition: TopicPartition) -> int | None:
        if partition in self._consumer.assignment():
            await self._consumer.seek_to_beginning(partition)
        return await position_now(self._consumer, partition)


async def position_now(consumer: AIOKafkaConsumer, partition: TopicPartition) -> int | None:
    """The next offset to read, if the consumer knows it without asking a broker."""
    if partition not in consumer.assignment():
        return None
    try:
        async with asyncio.timeout(0):
            return int(await consumer.position(partition))
    except (KafkaError, TimeoutError):  # A lasting fault reaches `take` too.
        return None


def _report_expiry(partition: TopicPartition, offset: int, start: int | None) -> None:
    lost = None if start is None else max(0, start - offset)
    metrics.EXPIRED.inc(lost or 0)
    log.error(
        "Offset %d of partition %d is gone from Kafka, and %s records will never be judged; "
        "reading on from the earliest",
        offset,
        partition.partition,
        "some" if lost is None else lost,
        extra={"event": "offset_expired", "partition": partition.partition, "records": lost},
    )

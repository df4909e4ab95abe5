"""Writes a batch's verdicts and dead letters to Kafka."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Iterator
from contextlib import suppress

from aiokafka.errors import KafkaError, KafkaTimeoutError
from aiokafka.producer.message_accumulator import BatchBuilder

from toxsieve.errors import BrokerError
from toxsieve.settings import WorkerSettings
from toxsieve.stream.clients import dead_letter_producer, verdict_producer
from toxsieve.stream.dead_letters import send_dead_letters
from toxsieve.stream.judging import KeyAndValue, Outcome
from toxsieve.stream.topics import require_topic


class Publisher:
    def __init__(self, settings: WorkerSettings) -> None:
        self._verdict_topic = settings.output_topic
        self._dead_letter_topic = settings.dead_letter_topic
        self._verdicts = verdict_producer(settings)
        self._dead_letters = dead_letter_producer(settings)
        # When each unconfirmed batch began to be published, oldest first.
        self._unconfirmed: dict[int, float] = {}

    async def start(self) -> None:
        await self._verdicts.start()
        await self._dead_letters.start()

    async def require_topics(self) -> None:
        await require_topic(self._verdicts, self._verdict_topic)
        await require_topic(self._dead_letters, self._dead_letter_topic)

    async def stop(self) -> None:
        await asyncio.gather(self._verdicts.stop(), self._dead_letters.stop())

    async def reaches_kafka(self) -> bool:
        return bool(await self._verdicts.client.force_metadata_update())

    def waiting_since(self) -> float | None:
        return next(iter(self._unconfirmed.values()), None)

    async def publish(self, outcome: Outcome) -> Awaitable[object]:
        """Queues the outputs behind all earlier ones, and returns their confirmation."""
        self._unconfirmed[id(outcome)] = time.monotonic()
        if outcome.dead_letters:
            letters = outcome.dead_letters
            sending = send_dead_letters(self._dead_letters, self._dead_letter_topic, letters)
            await _confirm(sending, self._dead_letter_topic)

        # Following the input's partition keeps each key's order under any partitioner, with no
        # hashing, and keeps a batch in a few large pieces.
        partitions = len(await self._verdicts.partitions_for(self._verdict_topic))
        by_partition: dict[int, list[KeyAndValue]] = defaultdict(list)
        for source, verdicts in outcome.encoded.items():
            by_partition[source % partitions] += verdicts
        receipts = [
            await self._queue(packed, partition)
            for partition, verdicts in by_partition.items()
            for packed in self._pack(verdicts)
        ]
        confirmed = asyncio.gather(*receipts)
        confirmed.add_done_callback(lambda _: self._unconfirmed.pop(id(outcome)))
        return _confirm(confirmed, self._verdict_topic)

    def _pack(self, verdicts: list[KeyAndValue]) -> Iterator[BatchBuilder]:
        packed = self._verdicts.create_batch()
        for key, value in verdicts:
            # An empty record batch takes a record of any size.
            while packed.append(timestamp=None, key=key, value=value) is None:
                yield packed
                packed = self._verdicts.create_batch()
        yield packed

    async def _queue(self, packed: BatchBuilder, partition: int) -> Awaitable[object]:
        while True:
            # A timeout means that nothing was queued, as during an outage: keep waiting.
            with suppress(KafkaTimeoutError):
                receipt: Awaitable[object] = await self._verdicts.send_batch(
                    packed, self._verdict_topic, partition=partition
                )
                return receipt


async def _confirm(sending: Awaitable[object], topic: str) -> None:
    try:
        await sending
    except KafkaError as error:
        raise BrokerError(f"Kafka refused a write to the topic '{topic}': {error}") from error

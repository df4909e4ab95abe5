"""Watches from beside the records' path: the connection, the lag, and writes that never end."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NoReturn

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError
from toxsieve.settings import WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.capacity import Capacity
from toxsieve.stream.offsets import Offsets
from toxsieve.stream.publishing import Publisher
from toxsieve.stream.status import Health

log = logging.getLogger(__name__)

CHECK_EVERY_SECONDS = 2
ANSWER_SECONDS = 10


async def watch_connection(settings: WorkerSettings, publisher: Publisher) -> NoReturn:
    """The clients retry without end, so an outage or a broken topic would otherwise be silent."""
    reachable_since: float | None = time.monotonic()
    while True:
        metrics.KAFKA_REACHABLE.set(reachable_since is not None)
        await asyncio.sleep(CHECK_EVERY_SECONDS)
        reachable = False
        with suppress(TimeoutError):
            reachable = await asyncio.wait_for(publisher.reaches_kafka(), ANSWER_SECONDS)
        now = time.monotonic()
        if not reachable:
            if reachable_since is not None:
                message = "Cannot reach Kafka at %s; still trying"
                log.warning(message, settings.brokers, extra={"event": "kafka_lost"})
            reachable_since = None
        elif reachable_since is None:
            log.info("Kafka is back", extra={"event": "kafka_back"})
            reachable_since = now
        elif now - max(reachable_since, publisher.waiting_since() or now) > settings.stall_seconds:
            raise BrokerError(
                f"Kafka answers, but has not confirmed a write for {settings.stall_seconds} "
                f"seconds: check the leaders and in-sync replicas of '{settings.output_topic}' "
                f"and '{settings.dead_letter_topic}'"
            )


class LagWatch:
    def __init__(
        self, consumer: AIOKafkaConsumer, offsets: Offsets, capacity: Capacity, health: Health
    ) -> None:
        self._consumer = consumer
        self._offsets = offsets
        self._capacity = capacity
        self._health = health

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(CHECK_EVERY_SECONDS)
            # An idle worker in an outage has no lag that it knows of, and a restart would not help.
            if not await self._measure() and not self._capacity.batches:
                self._health.keep_well()

    async def _measure(self) -> int:
        ends = {}
        if self._offsets.assigned:
            # Asked anew, because a stalled worker's fetches bring no news of the end.
            with suppress(KafkaError, TimeoutError):
                async with asyncio.timeout(CHECK_EVERY_SECONDS):
                    ends = await self._consumer.end_offsets(list(self._offsets.assigned))
        total, done = 0, self._offsets.epoch.committable
        for partition in ends.keys() & done.keys() & self._offsets.assigned:
            lag = max(0, ends[partition] - done[partition])
            metrics.LAG.labels(partition.partition).set(lag)
            total += lag
        return total

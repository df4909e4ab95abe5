"""Watches from beside the records' path: the connection, the lag, and writes that never end."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NoReturn

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError
from toxsieve.kafka import connected
from toxsieve.settings import WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.capacity import Capacity
from toxsieve.stream.clients import admin_client
from toxsieve.stream.offsets import Offsets
from toxsieve.stream.publishing import Publisher
from toxsieve.stream.status import Health

log = logging.getLogger(__name__)

CHECK_EVERY_SECONDS = 2
ANSWER_SECONDS = 10


async def watch_connection(settings: WorkerSettings, publisher: Publisher) -> NoReturn:
    """The clients retry without end, so an outage or a broken topic would otherwise be silent."""
    was_reachable, since = True, time.monotonic()
    while True:
        metrics.KAFKA_REACHABLE.set(was_reachable)
        await asyncio.sleep(CHECK_EVERY_SECONDS)
        reachable, now = await _reaches_kafka(publisher), time.monotonic()
        if reachable != was_reachable:
            was_reachable, since = reachable, now
            _report(settings, reachable)
        elif reachable:
            if now - max(since, publisher.waiting_since() or now) > settings.stall_seconds:
                raise BrokerError(
                    f"Kafka answers, but has not confirmed a write for {settings.stall_seconds} "
                    f"seconds: check the leaders and in-sync replicas of "
                    f"'{settings.output_topic}' and '{settings.dead_letter_topic}'"
                )
        elif now - since > settings.stall_seconds and await _brokers_moved(settings, publisher):
            raise BrokerError("Kafka's brokers have new addresses: start the worker again")


async def _reaches_kafka(publisher: Publisher) -> bool:
    with suppress(TimeoutError):
        return await asyncio.wait_for(publisher.reaches_kafka(), ANSWER_SECONDS)
    return False


async def _brokers_moved(settings: WorkerSettings, publisher: Publisher) -> bool:
    """The clients only ever try the brokers that they last knew, not --brokers."""
    with suppress(BrokerError):
        async with connected(admin_client(settings), settings) as admin:
            brokers = (await admin.describe_cluster())["brokers"]
        return bool(brokers) and not await _reaches_kafka(publisher)
    return False


def _report(settings: WorkerSettings, reachable: bool) -> None:
    if reachable:
        log.info("Kafka is back", extra={"event": "kafka_back"})
    else:
        fields = {"event": "kafka_lost"}
        log.warning("Cannot reach Kafka at %s; still trying", settings.brokers, extra=fields)


class LagWatch:
    def __init__(
        self, consumer: AIOKafkaConsumer, offsets: Offsets, capacity: Capacity, health: Health
    ) -> None:
        self._consumer = consumer
        self._offsets = offsets
        self._capacity = capacity
        self._health = health
        self._silent: list[int] = []

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(CHECK_EVERY_SECONDS)
            # An idle worker in an outage has no lag that it knows of, and a restart would not help.
            if not await self._measure() and not self._capacity.batches:
                self._health.keep_well()

    async def _measure(self) -> int:
        # Asked anew, because a stalled worker's fetches bring no news of the end.
        asked = self._offsets.assigned
        ends = await self._ends(list(asked))
        if not ends:  # One partition with no leader must not hide the others' lag.
            for found in await asyncio.gather(*(self._ends([each]) for each in asked)):
                ends |= found
        self._report_silent(sorted(each.partition for each in asked - ends.keys()))
        total, done = 0, self._offsets.epoch.committable
        for partition in ends.keys() & done.keys() & self._offsets.assigned:
            lag = max(0, ends[partition] - done[partition])
            metrics.LAG.labels(partition.partition).set(lag)
            total += lag
        return total

    def _report_silent(self, silent: list[int]) -> None:
        metrics.SILENT_PARTITIONS.set(len(silent))
        if silent and silent != self._silent:
            fields = {"event": "partitions_silent", "partitions": silent}
            log.warning("Partitions %s do not answer, so their comments wait", silent, extra=fields)
        self._silent = silent

    async def _ends(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(CHECK_EVERY_SECONDS):
                return dict(await self._consumer.end_offsets(partitions)) if partitions else {}
        return {}

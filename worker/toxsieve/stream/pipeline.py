"""The Faust service that owns the Kafka clients: it reads batches and commits their offsets."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import faust
from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, KafkaError

from toxsieve.errors import BrokerError
from toxsieve.settings import WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.batching import Batcher
from toxsieve.stream.capacity import Capacity
from toxsieve.stream.clients import admin_client, comment_consumer
from toxsieve.stream.delivery import Delivery, Epoch, Score
from toxsieve.stream.publishing import Publisher
from toxsieve.stream.topics import prepare_topics

log = logging.getLogger(__name__)

CONNECT_SECONDS = 15
COMMIT_EVERY_SECONDS = 1
CHECK_EVERY_SECONDS = 5
# Together these keep a shutdown within ten seconds, whatever the broker does.
HAND_OVER_SECONDS = 5
CLOSE_SECONDS = 2


class Pipeline(faust.Service, ConsumerRebalanceListener):  # type: ignore[misc]
    logger = logging.getLogger("faust")  # For the base class's notes on starting and stopping.

    def __init__(
        self, settings: WorkerSettings, channel: Any, score: Score, max_batches: int
    ) -> None:
        super().__init__()
        self.failure: asyncio.Future[BaseException] = asyncio.Future()
        self._settings = settings
        self._channel = channel
        self._score = score
        self._admin = admin_client(settings)
        self._consumer = comment_consumer(settings)
        self._publisher = Publisher(settings)
        self._batcher = Batcher(self._consumer, settings)
        self._capacity = Capacity(max_batches)
        self._epoch = Epoch()
        self._committed: dict[TopicPartition, int] = {}
        metrics.BATCHES_IN_FLIGHT.set_function(lambda: self._capacity.batches)

    async def on_start(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self._admin.start()
                await prepare_topics(self._admin, self._settings)
                await self._admin.close()
                await self._publisher.start()
                await self._consumer.start()
        except (KafkaError, TimeoutError) as error:
            raise BrokerError(
                f"cannot reach Kafka at {self._settings.brokers}; check --brokers, and that the "
                "addresses which the brokers advertise can be reached from here"
            ) from error
        await self._publisher.require_topics()
        self._consumer.subscribe([self._settings.input_topic], listener=self)
        for loop in (self._read(), self._commit_regularly(), self._watch_connection()):
            self.add_future(loop)

    async def on_stop(self) -> None:
        if not self.failure.done():
            await self._hand_over()
        closing = [self._admin.close(), self._consumer.stop(), self._publisher.stop()]
        await asyncio.wait(
            [asyncio.gather(*closing, return_exceptions=True)], timeout=CLOSE_SECONDS
        )

    async def crash(self, reason: BaseException) -> None:
        """Ends the worker with no further commit. A restarted agent would skip its batch."""
        self._epoch.fenced = True
        if not self.failure.done():
            self.failure.set_result(reason)

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        metrics.ASSIGNED_PARTITIONS.set(len(assigned))
        log.info("Reading %d partitions of '%s'", len(assigned), self._settings.input_topic)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._batcher.discard()
        await self._hand_over()
        metrics.ASSIGNED_PARTITIONS.set(0)
        if not (self.should_stop or self.failure.done()):
            self._epoch, self._committed = Epoch(after=self._epoch), {}

    async def deliver(self, delivery: Delivery) -> None:
        """An agent's work for one batch."""
        try:
            if outcome := await delivery.run(self._score, self._publisher.publish):
                metrics.count_delivered(delivery.batch, outcome)
        except Exception as error:
            await self.crash(error)
        else:
            self._capacity.release(delivery.batch)

    async def _read(self) -> None:
        while not self.should_stop:
            batch = await self._batcher.next_batch()
            self._capacity.hold(batch)
            await self._channel.put(self._epoch.admit(batch))
            if self._capacity.is_full():
                # Left running, the consumer would buffer a fetch for every partition.
                self._consumer.pause(*self._consumer.assignment())
                await self._capacity.wait_for_room()
                self._consumer.resume(*self._consumer.assignment())

    async def _hand_over(self) -> None:
        """Commits exactly what was published, so that the next owner repeats nothing."""
        try:
            async with asyncio.timeout(HAND_OVER_SECONDS):
                await self._epoch.settle()
                await self._commit()
        except (KafkaError, TimeoutError):
            log.warning("Kafka did not take the last commit; some comments will be judged again")

    async def _commit_regularly(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_EVERY_SECONDS)
            # After a refusal the consumer rejoins its group and reads from the last commit.
            with suppress(CommitFailedError):
                if not self._epoch.fenced:
                    await self._commit()

    async def _commit(self) -> None:
        committed = self._committed
        offsets = dict(self._epoch.committable.items() - committed.items())
        if offsets and not self.failure.done():
            await self._consumer.commit(offsets)
            committed.update(offsets)

    async def _watch_connection(self) -> None:
        """The clients retry without end, so an outage would otherwise be silent."""
        was_reachable = True
        while True:
            metrics.KAFKA_REACHABLE.set(was_reachable)
            await asyncio.sleep(CHECK_EVERY_SECONDS)
            try:
                reachable = await asyncio.wait_for(self._publisher.reaches_kafka(), CONNECT_SECONDS)
            except TimeoutError:
                reachable = False
            if was_reachable and not reachable:
                log.warning("Cannot reach Kafka at %s; still trying", self._settings.brokers)
            elif reachable and not was_reachable:
                log.info("Kafka is back")
            was_reachable = reachable

"""The Faust service that owns the Kafka clients: it reads batches, and follows the group."""

import asyncio
import logging
from collections.abc import Collection
from functools import partial
from typing import Any

import faust
from aiokafka import ConsumerRebalanceListener, TopicPartition

from toxsieve.errors import InputError
from toxsieve.kafka.connecting import CLOSE_SECONDS, connected, start
from toxsieve.settings import WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.batching import Batcher
from toxsieve.stream.capacity import Capacity
from toxsieve.stream.clients import admin_client, comment_consumer
from toxsieve.stream.delivery import Delivery, Epoch, Score
from toxsieve.stream.fetching import Fetcher
from toxsieve.stream.flood import FloodGuard, recall
from toxsieve.stream.judging import Outcome
from toxsieve.stream.offsets import Offsets
from toxsieve.stream.publishing import Publisher
from toxsieve.stream.status import Health
from toxsieve.stream.topics import prepare_topics
from toxsieve.stream.watching import LagWatch, watch_connection

log = logging.getLogger(__name__)


class Pipeline(faust.Service, ConsumerRebalanceListener):  # type: ignore[misc]
    logger = logging.getLogger("faust")  # For the base class's notes on starting and stopping.

    def __init__(
        self,
        settings: WorkerSettings,
        channel: Any,
        score: Score,
        capacity: Capacity,
        health: Health,
    ) -> None:
        super().__init__()
        self.failure: asyncio.Future[BaseException] = asyncio.Future()
        self._settings = settings
        self._channel = channel
        self._score = score
        self._health = health
        self._consumer = comment_consumer(settings)
        self._fetcher = Fetcher(self._consumer)
        self._capacity = capacity
        self._batcher = Batcher(self._fetcher.take, settings, lambda: self._capacity.batches)
        self._flood = FloodGuard(
            settings.max_dead_letter_share, partial(recall, settings, self._consumer)
        )
        self._publisher = Publisher(settings)
        self._offsets = Offsets(self._consumer, self._fetcher, settings.session_timeout_ms / 1000)
        metrics.BATCHES_IN_FLIGHT.set_function(lambda: self._capacity.batches)
        metrics.ASSIGNED_PARTITIONS.set_function(lambda: len(self._offsets.assigned))

    async def on_start(self) -> None:
        settings = self._settings
        self._health.awaiting = "the consumer group"
        async with connected(admin_client(settings), settings) as admin:
            await prepare_topics(admin, settings)
        await start(self._publisher, settings)
        await start(self._consumer, settings)
        await self._publisher.require_topics()
        self._consumer.subscribe([settings.input_topic], listener=self)
        self.add_future(self._read())
        self.add_future(self._offsets.commit_regularly())
        self.add_future(watch_connection(settings, self._publisher))
        self.add_future(LagWatch(self._consumer, self._offsets, self._capacity, self._health).run())

    async def on_stop(self) -> None:
        self._health.awaiting = "the worker to stop"
        if not self.failure.done():
            await self._offsets.hand_over()
        self._offsets.halt()
        closing = [self._consumer.stop(), self._publisher.stop()]
        await asyncio.wait(
            [asyncio.gather(*closing, return_exceptions=True)], timeout=CLOSE_SECONDS
        )

    async def crash(self, reason: BaseException) -> None:
        """Ends the worker with no further commit. A restarted agent would skip its batch."""
        self._offsets.halt()
        if not self.failure.done():
            self.failure.set_result(reason)

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._offsets.assign(assigned)
        self._health.awaiting = None
        fields = {"event": "assigned", "partitions": sorted(each.partition for each in assigned)}
        topic = self._settings.input_topic
        log.info("Reading %d partitions of '%s'", len(assigned), topic, extra=fields)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._health.awaiting = "the consumer group"
        self._batcher.discard()
        metrics.LAG.clear()
        await self._offsets.hand_over()
        self._fetcher.forget()
        if not self.should_stop:
            self._offsets.next_epoch()

    async def deliver(self, delivery: Delivery) -> Outcome | None:
        """An agent's work for one batch. Returns what the broker has confirmed."""
        approve = partial(self._approve, delivery.epoch)
        try:
            if outcome := await delivery.run(self._score, approve, self._publisher.publish):
                metrics.count_delivered(delivery.batch, outcome)
                self._health.keep_well()
        except Exception as error:
            await self.crash(error)
            return None
        self._capacity.release(delivery.batch)
        return outcome

    async def _approve(self, epoch: Epoch, outcome: Outcome) -> None:
        causes = [cause for _, cause in outcome.dead_letters]
        try:
            if not epoch.fenced:
                await self._flood.admit(len(outcome.verdicts), causes)
        except InputError:
            # Or every restart would publish the same dead letters again.
            await self._offsets.hand_over()
            raise
        await self._offsets.wait_for_membership(epoch)

    async def _read(self) -> None:
        while not self.should_stop:
            batch = await self._batcher.next_batch()
            self._capacity.hold(batch)
            await self._channel.put(self._offsets.epoch.admit(batch))
            if self._capacity.is_full():
                # Left running, the consumer would buffer a fetch for every partition.
                self._consumer.pause(*self._consumer.assignment())
                await self._capacity.wait_for_room()
                self._consumer.resume(*self._consumer.assignment())

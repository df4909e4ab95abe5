"""At-least-once delivery: the order in which batches are scored, published and committed."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from aiokafka import TopicPartition

from toxsieve.stream.batching import Batch
from toxsieve.stream.judging import Outcome

Score = Callable[[Batch], Awaitable[Outcome]]
# Returns once they may be published, or raises. It is called in the order read.
Approve = Callable[[Outcome], Awaitable[None]]
# Returns once the outputs are queued in order, with an awaitable for the broker's confirmation.
Publish = Callable[[Outcome], Awaitable[Awaitable[object]]]


@dataclass(frozen=True)
class Progress:
    queued: asyncio.Event = field(default_factory=asyncio.Event)
    finished: asyncio.Event = field(default_factory=asyncio.Event)


class Epoch:
    """The batches read under one assignment of partitions, in the order they were read."""

    def __init__(self, after: "Epoch | None" = None) -> None:
        # For each partition, the offset below which every output is confirmed.
        self.committable: dict[TopicPartition, int] = {}
        self.fenced = False
        # An earlier epoch that ran out of time may still be queueing a batch. Staying behind it
        # keeps its stale verdicts from landing after newer ones.
        queued: asyncio.Event = after.last_published.queued if after else _happened()
        self.last_published: Progress = Progress(queued, finished=_happened())
        self._last_admitted = self.last_published

    def admit(self, batch: Batch) -> "Delivery":
        previous, self._last_admitted = self._last_admitted, Progress()
        return Delivery(batch, self, previous, self._last_admitted)

    async def settle(self) -> None:
        """Stops publishing, and waits until all that was published is committable."""
        self.fenced = True
        await self.last_published.finished.wait()


def _happened() -> asyncio.Event:
    event = asyncio.Event()
    event.set()
    return event


@dataclass(frozen=True)
class Delivery:
    batch: Batch
    epoch: Epoch
    previous: Progress
    progress: Progress

    async def run(self, score: Score, approve: Approve, publish: Publish) -> Outcome | None:
        """Returns None for a fenced batch, which its partitions' next owner reads again.

        If this raises, the batch never finishes, so no later offset becomes committable.
        """
        # Batches are scored side by side, but join the producer's queue in the order read.
        outcome = await score(self.batch)
        await self.previous.queued.wait()
        await approve(outcome)
        if self.epoch.fenced:
            self.progress.queued.set()
            return None
        self.epoch.last_published = self.progress
        confirmation = await publish(outcome)
        self.progress.queued.set()

        # Confirmations come in any order; only an unbroken run of them moves the offsets.
        await confirmation
        await self.previous.finished.wait()
        last = {record.partition: record for record in self.batch.records}
        for partition, record in last.items():
            self.epoch.committable[TopicPartition(record.topic, partition)] = record.offset + 1
        self.progress.finished.set()
        return outcome

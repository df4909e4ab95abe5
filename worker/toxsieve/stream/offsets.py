"""Commits what is confirmed. Each commit also proves that the partitions are still ours."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NoReturn

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError, KafkaError

from toxsieve.stream.delivery import Epoch
from toxsieve.stream.fetching import Fetcher, position_now

log = logging.getLogger(__name__)

COMMIT_EVERY_SECONDS = 1
HAND_OVER_SECONDS = 5


class Offsets:
    def __init__(
        self, consumer: AIOKafkaConsumer, fetcher: Fetcher, session_seconds: float
    ) -> None:
        self.epoch = Epoch()
        self.assigned: frozenset[TopicPartition] = frozenset()
        self._consumer = consumer
        self._fetcher = fetcher
        self._session_seconds = session_seconds
        self._committed: dict[TopicPartition, int] = {}
        self._member_at = 0.0
        self._halted = False

    def assign(self, partitions: Collection[TopicPartition]) -> None:
        self.assigned, self._member_at = frozenset(partitions), time.monotonic()

    def halt(self) -> None:
        """Nothing more is published or committed."""
        self._halted = self.epoch.fenced = True

    def next_epoch(self) -> None:
        if not self._halted:
            self.epoch, self._committed = Epoch(after=self.epoch), {}

    async def hand_over(self) -> None:
        """Commits exactly what was published, so that the next owner repeats nothing."""
        self.assigned = frozenset()
        try:
            async with asyncio.timeout(HAND_OVER_SECONDS):
                await self.epoch.settle()
                await self._commit()
        except (KafkaError, TimeoutError):
            log.warning("Kafka did not take the last commit; some comments will be judged again")

    async def wait_for_membership(self, epoch: Epoch) -> None:
        """A worker that was frozen or cut off may have been replaced without knowing it.

        Its verdicts would then land after the new owner's, an old edit's after a later one's.
        """
        while time.monotonic() - self._member_at > self._session_seconds and not epoch.fenced:
            await asyncio.sleep(0.05)

    async def commit_regularly(self) -> NoReturn:
        while True:
            await asyncio.sleep(min(COMMIT_EVERY_SECONDS, self._session_seconds / 4))
            for partition in self.assigned:
                await self._catch_up(partition)
            # After a refusal the consumer rejoins its group and reads from the last commit.
            with suppress(CommitFailedError):
                if not self.epoch.fenced:
                    silent = time.monotonic() - self._member_at
                    await self._commit(even_unchanged=silent > self._session_seconds / 3)

    async def _catch_up(self, partition: TopicPartition) -> None:
        """Passes offsets that hold nothing to judge: markers, aborted and compacted records."""
        position = await position_now(self._consumer, partition)
        if position is None or partition not in self.assigned:
            return
        committable, last = self.epoch.committable, self._fetcher.last.get(partition)
        if last is None or committable.get(partition) == last + 1:
            committable[partition] = position
            self._fetcher.last[partition] = position - 1
        elif partition not in committable:
            committable[partition] = self._fetcher.first[partition]

    async def _commit(self, *, even_unchanged: bool = False) -> None:
        committed, offsets = self._committed, dict(self.epoch.committable)
        sent_at = time.monotonic()
        if offsets and (even_unchanged or offsets != committed) and not self._halted:
            await self._consumer.commit(offsets)
            committed.update(offsets)
            self._member_at = max(self._member_at, sent_at)

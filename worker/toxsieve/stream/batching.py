"""Cuts the consumer's records into batches, by size or by a deadline."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from aiokafka import ConsumerRecord

from toxsieve.settings import WorkerSettings

IDLE_WAIT_SECONDS = 1.0
# While a batch fills. Fetching each record as it comes would cost the broker and us half a core.
_LOOK_AGAIN_SECONDS = 0.004

# Some records, waiting up to that many seconds for them.
Take = Callable[[float], Awaitable[Sequence[ConsumerRecord]]]


@dataclass
class Batch:
    records: list[ConsumerRecord] = field(default_factory=list)
    size_bytes: int = 0
    opened_at: float = 0.0

    def add(self, record: ConsumerRecord) -> None:
        if not self.records:
            self.opened_at = time.monotonic()
        self.records.append(record)
        self.size_bytes += record.serialized_value_size + max(record.serialized_key_size, 0)
        for _, value in record.headers:
            self.size_bytes += len(value or b"")


class Batcher:
    """`ahead` gives the number of earlier batches that are not yet confirmed."""

    def __init__(self, take: Take, settings: WorkerSettings, ahead: Callable[[], int]) -> None:
        self._ahead = ahead
        self._take = take
        self._max_records = settings.batch_size
        self._max_bytes = settings.batch_bytes
        self._wait_seconds = settings.batch_wait_ms / 1000
        self._taken: deque[ConsumerRecord] = deque()
        self._batch = Batch()

    async def next_batch(self) -> Batch:
        """Never empty. Yields to the event loop only when no fetched record is waiting."""
        while not self._is_full():
            if self._taken:
                self._batch.add(self._taken.popleft())
            elif taken := await self._take(0 if self._batch.records else IDLE_WAIT_SECONDS):
                self._taken.extend(taken)
            elif left := self._seconds_left():
                await asyncio.sleep(left)
            elif self._batch.records:
                break
        batch, self._batch = self._batch, Batch()
        return batch

    def discard(self) -> None:
        """Forgets the records not yet handed out. Their partitions' next owner reads them again."""
        self._taken.clear()
        self._batch = Batch()

    def _is_full(self) -> bool:
        batch = self._batch
        return len(batch.records) >= self._max_records or batch.size_bytes >= self._max_bytes

    def _seconds_left(self) -> float:
        """The more batches are ahead of it, the longer a batch can fill at no cost."""
        deadline = self._batch.opened_at + self._wait_seconds * self._ahead()
        return min(max(0, deadline - time.monotonic()), _LOOK_AGAIN_SECONDS)

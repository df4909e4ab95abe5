"""Cuts the consumer's records into batches, by size or by a deadline."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from aiokafka import ConsumerRecord

from toxsieve.settings import WorkerSettings

IDLE_WAIT_SECONDS = 1.0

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
    def __init__(self, take: Take, settings: WorkerSettings, is_busy: Callable[[], bool]) -> None:
        self._is_busy = is_busy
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
            elif taken := await self._take(self._seconds_left()):
                self._taken.extend(taken)
            elif self._seconds_left() == 0:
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
        if not self._batch.records:
            return IDLE_WAIT_SECONDS
        if not self._is_busy():
            return 0  # With nothing else to do, a fuller batch would save nothing.
        return max(0, self._batch.opened_at + self._wait_seconds - time.monotonic())

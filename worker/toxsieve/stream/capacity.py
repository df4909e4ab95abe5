"""Back-pressure: how much may be between the consumer and the broker's confirmation."""

import asyncio

from toxsieve.stream.batching import Batch

# For each core: one being scored, one ready for when it is free, and one awaiting confirmation.
_FULL_BATCHES = 3
# Small ones may be many more, so that one slow batch does not leave the other cores idle.
_SMALL_BATCHES = 12
# Reached only by records far larger than a batch's usual size.
MAX_BYTES_IN_FLIGHT = 16 * 2**20


class Capacity:
    def __init__(self, cores: int, batch_size: int, batch_bytes: int) -> None:
        self.max_batches = cores * _SMALL_BATCHES
        self.batches = 0
        self._max_full = cores * _FULL_BATCHES
        self._batch_size, self._batch_bytes = batch_size, batch_bytes
        self._shares: dict[int, float] = {}
        self._size_bytes = 0
        self._released = asyncio.Event()

    def is_full(self) -> bool:
        return (
            self.batches >= self.max_batches
            or sum(self._shares.values()) >= self._max_full
            or self._size_bytes >= MAX_BYTES_IN_FLIGHT
        )

    def hold(self, batch: Batch) -> None:
        self.batches += 1
        share = max(len(batch.records) / self._batch_size, batch.size_bytes / self._batch_bytes)
        self._shares[id(batch)] = min(1, share)
        self._size_bytes += batch.size_bytes

    def release(self, batch: Batch) -> None:
        self.batches -= 1
        del self._shares[id(batch)]
        self._size_bytes -= batch.size_bytes
        self._released.set()

    async def wait_for_room(self) -> None:
        while self.is_full():
            self._released.clear()
            await self._released.wait()

"""Back-pressure: how much may be between the consumer and the broker's confirmation."""

import asyncio

from toxsieve.stream.batching import Batch

# Reached only by records far larger than a batch's usual size.
MAX_BYTES_IN_FLIGHT = 16 * 2**20


class Capacity:
    def __init__(self, max_batches: int) -> None:
        self.max_batches = max_batches
        self.batches = 0
        self._size_bytes = 0
        self._released = asyncio.Event()

    def is_full(self) -> bool:
        return self.batches >= self.max_batches or self._size_bytes >= MAX_BYTES_IN_FLIGHT

    def hold(self, batch: Batch) -> None:
        self.batches += 1
        self._size_bytes += batch.size_bytes

    def release(self, batch: Batch) -> None:
        self.batches -= 1
        self._size_bytes -= batch.size_bytes
        self._released.set()

    async def wait_for_room(self) -> None:
        while self.is_full():
            self._released.clear()
            await self._released.wait()

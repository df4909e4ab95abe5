import asyncio
from collections import deque
from types import SimpleNamespace

import pytest

from tests.support.records import record
from toxsieve.settings import WorkerSettings
from toxsieve.stream import batching
from toxsieve.stream.capacity import Capacity


class ScriptedConsumer:
    """Hands over records at set times, on a clock that only its own waiting moves."""

    def __init__(self, arrivals):
        self.now = 0.0
        self._arrivals = deque(arrivals)

    async def take(self, seconds):
        next_arrival = self._arrivals[0][0] if self._arrivals else float("inf")
        self.now = max(self.now, min(next_arrival, self.now + seconds))
        due = []
        while self._arrivals and self._arrivals[0][0] <= self.now and len(due) < 8:
            due.append(self._arrivals.popleft()[1])
        return due

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def batcher_of(monkeypatch):
    def build(times, value=b"{}", ahead=1, **settings):
        consumer = ScriptedConsumer((at, record(value, offset=n)) for n, at in enumerate(times))
        monkeypatch.setattr(batching, "time", SimpleNamespace(monotonic=lambda: consumer.now))
        monkeypatch.setattr(batching, "asyncio", SimpleNamespace(sleep=consumer.sleep))
        chosen = WorkerSettings(brokers="", **settings)
        return batching.Batcher(consumer.take, chosen, lambda: ahead), consumer

    return build


def next_offsets(batcher):
    return [each.offset for each in asyncio.run(batcher.next_batch()).records]


def test_a_full_batch_closes_at_once_and_the_rest_follows_in_order(batcher_of):
    batcher, consumer = batcher_of([0] * 7, batch_size=3, batch_wait_ms=1000)
    assert [next_offsets(batcher), next_offsets(batcher)] == [[0, 1, 2], [3, 4, 5]]
    assert consumer.now == 0


def test_large_records_close_a_batch_by_bytes(batcher_of):
    batcher, _ = batcher_of([0] * 7, value=b"x" * 600, batch_bytes=1000)
    assert next_offsets(batcher) == [0, 1]


@pytest.mark.parametrize(("ahead", "offsets"), [(1, [0, 1, 2]), (2, [0, 1, 2, 3])])
def test_a_batch_fills_from_its_first_record_for_a_time_for_each_ahead(batcher_of, ahead, offsets):
    batcher, consumer = batcher_of([10, 10.25, 10.75, 11.25, 13], ahead=ahead, batch_wait_ms=1000)
    assert next_offsets(batcher) == offsets
    assert consumer.now == pytest.approx(10 + ahead)


def test_an_idle_worker_takes_what_has_come_and_waits_for_no_more(batcher_of):
    batcher, consumer = batcher_of([10, 10, 10.25], ahead=0, batch_wait_ms=1000)
    assert next_offsets(batcher) == [0, 1]
    assert consumer.now == 10


def test_discarded_records_are_never_handed_out(batcher_of):
    batcher, _ = batcher_of([0, 0, 0, 5], batch_size=2)
    next_offsets(batcher)
    batcher.discard()
    assert next_offsets(batcher) == [3]


@pytest.mark.parametrize(("records", "room"), [(100, 3), (50, 6), (1, 12)])
def test_more_batches_may_be_in_flight_when_they_are_small(records, room):
    capacity, held = Capacity(cores=1, batch_size=100, batch_bytes=10**6), []
    while not capacity.is_full():
        held.append(batching.Batch([record()] * records))
        capacity.hold(held[-1])
    assert len(held) == room
    capacity.release(held[0])
    assert not capacity.is_full()

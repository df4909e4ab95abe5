"""The order of delivery, with each step of each batch finished by hand."""

import asyncio

import pytest

from tests.support.records import record
from toxsieve.stream.batching import Batch
from toxsieve.stream.delivery import Epoch


class Flight:
    """Three batches in flight, holding offsets 0, 1 and 2 of one partition."""

    def __init__(self, loop):
        self.loop = loop
        self.epoch = Epoch()
        self.scored = [loop.create_future() for _ in range(3)]
        self.confirmed = [loop.create_future() for _ in range(3)]
        self.published = []
        self.producer_has_room = asyncio.Event()
        self.producer_has_room.set()
        self.is_member = asyncio.Event()
        self.is_member.set()
        deliveries = [self.epoch.admit(Batch([record(offset=n)])) for n in range(3)]
        self.runs = [
            loop.create_task(each.run(self.score, self.approve, self.publish))
            for each in deliveries
        ]

    async def score(self, batch):
        await self.scored[batch.records[0].offset]
        return batch

    async def approve(self, batch):
        await self.is_member.wait()

    async def publish(self, batch):
        await self.producer_has_room.wait()
        self.published.append(batch.records[0].offset)
        return self.confirmed[batch.records[0].offset]

    def finish(self, *steps):
        for step in steps:
            step.set_result(None)
        for _ in range(20):
            self.loop.run_until_complete(asyncio.sleep(0))

    def committable(self):
        return list(self.epoch.committable.values())


@pytest.fixture
def flight():
    with asyncio.Runner() as runner:
        yield Flight(runner.get_loop())


def test_a_batch_scored_early_waits_its_turn_but_not_for_confirmations(flight):
    flight.finish(flight.scored[2], flight.scored[1])
    assert flight.published == []
    flight.finish(flight.scored[0])
    assert flight.published == [0, 1, 2]


def test_only_an_unbroken_run_of_confirmations_is_committable(flight):
    flight.finish(*flight.scored, flight.confirmed[2])
    assert flight.committable() == []
    flight.finish(flight.confirmed[0])
    assert flight.committable() == [1]
    flight.finish(flight.confirmed[1])
    assert flight.committable() == [3]


def test_a_refused_write_holds_back_every_later_offset(flight):
    flight.confirmed[1].set_exception(OSError())
    flight.finish(*flight.scored, flight.confirmed[0], flight.confirmed[2])
    assert isinstance(flight.runs[1].exception(), OSError)
    assert flight.committable() == [1]


def test_a_scoring_error_holds_back_every_later_batch(flight):
    flight.scored[0].set_exception(ArithmeticError())
    flight.finish(flight.scored[1], flight.scored[2])
    assert isinstance(flight.runs[0].exception(), ArithmeticError)
    assert flight.published == []


def test_settling_waits_for_what_was_published_and_drops_the_rest(flight):
    flight.finish(flight.scored[0])
    settling = flight.loop.create_task(flight.epoch.settle())
    flight.finish(flight.scored[1])
    assert not settling.done()
    flight.finish(flight.confirmed[0])
    assert settling.done()
    flight.finish(flight.scored[2])
    assert flight.published == [0]
    assert flight.committable() == [1]
    assert [run.result() for run in flight.runs[1:]] == [None, None]


def test_a_new_epoch_stays_behind_a_batch_that_the_old_one_is_still_queueing(flight):
    flight.producer_has_room.clear()
    flight.finish(flight.scored[0])
    flight.epoch.fenced = True
    queued = []

    async def publish_at_once(batch):
        queued.append(list(flight.published))
        return flight.confirmed[1]

    delivery = Epoch(after=flight.epoch).admit(Batch([record(offset=1)]))
    run = delivery.run(flight.score, flight.approve, publish_at_once)
    flight.runs.append(flight.loop.create_task(run))
    flight.finish(flight.scored[1])
    flight.producer_has_room.set()
    flight.finish()
    assert queued == [[0]]


def test_a_worker_that_turns_out_to_have_been_replaced_publishes_nothing(flight):
    flight.is_member.clear()
    flight.finish(*flight.scored)
    flight.epoch.fenced = True
    flight.is_member.set()
    flight.finish()
    assert flight.published == []
    assert [run.result() for run in flight.runs] == [None] * 3

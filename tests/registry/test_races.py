"""Trainers in real processes, racing each other and killed at random moments."""

import multiprocessing
import random
import time

from tests.support.trainers import churn, promote_children
from toxsieve.snapshot.registry import Registry

processes = multiprocessing.get_context("fork")


def test_trainers_at_once_never_overwrite_each_others_promotions(location):
    registry = Registry(location, create=True)
    with processes.Pool(3) as pool:
        rounds = [(location, range(start, start + 8)) for start in (0, 100, 200)]
        promoted = [each for found in pool.starmap(promote_children, rounds) for each in found]
    parents = {manifest.id: manifest.parent for manifest in registry.manifests()}
    lineage, ancestor = [], registry.live_id()
    while ancestor:
        lineage.append(ancestor)
        ancestor = parents[ancestor]
    assert sorted(lineage) == sorted(promoted)
    assert len(promoted) >= 8


def test_trainers_killed_at_any_moment_leave_it_consistent(location):
    registry, chance = Registry(location, create=True), random.Random(0)
    for attempt in range(8):
        started = [processes.Event() for _ in range(2)]
        trainers = [
            processes.Process(target=churn, args=(location, (2 * attempt + n) * 10_000, event))
            for n, event in enumerate(started)
        ]
        for trainer in trainers:
            trainer.start()
        assert all(event.wait(60) for event in started)
        for trainer in trainers:
            time.sleep(chance.uniform(0, 0.3))
            assert trainer.is_alive()
            trainer.kill()
            trainer.join()
        pointer = registry.pointer()
        listed = {manifest.id for manifest in registry.manifests()}
        assert {pointer.id, *pointer.history} - {None} <= listed
        assert all(registry.read(snapshot_id) for snapshot_id in listed)
    registry.prune(keep=0)
    assert registry.pointer().pruning == ()
    assert len(registry.manifests()) <= 3

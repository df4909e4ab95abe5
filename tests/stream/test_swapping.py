"""Workers follow the registry while they run."""

from itertools import count, groupby

import pytest
from prometheus_client import REGISTRY

from tests.support.snapshots import bundled, tiny, variant
from tests.support.worker import backlog
from toxsieve import Moderator
from toxsieve.scoring.live import LiveModel
from toxsieve.snapshot.registry import Registry


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "registry", create=True)


def promoted(registry, snapshot):
    registry.publish(snapshot)
    registry.promote(snapshot.manifest.id)
    return snapshot.manifest.id


def test_the_old_model_serves_through_every_fault_of_the_registry(registry, tmp_path, caplog):
    good = promoted(registry, variant(1))
    live = LiveModel(registry.location, Moderator)

    def state():
        for _ in range(2):
            live.refresh()
        verdict = live.serving.moderator.score("Hello.")[0]
        return verdict["model"], REGISTRY.get_sample_value("toxsieve_model_current")

    promoted(registry, tiny(2))  # Its hashes hold, but no model loads from it.
    assert state() == (good, 0)
    damaged = promoted(registry, variant(3))
    min((registry.folder / "snapshots" / damaged).glob("*.onnx")).write_bytes(b"")
    assert state() == (good, 0)
    registry.promote(good)
    assert state() == (good, 1)

    registry.folder.rename(tmp_path / "unmounted")
    assert state() == (good, 0)
    registry.folder.mkdir()
    assert state() == (good, 0)
    (tmp_path / "unmounted").rename(registry.folder)
    newer = promoted(registry, variant(4))
    assert state() == (newer, 1)

    errors = [each.message for each in caplog.records if each.levelname == "ERROR"]
    causes = ["serves on", "does not match its hash", "does not exist", "has vanished"]
    assert [cause in error for cause, error in zip(causes, errors, strict=True)] == [True] * 4


def test_a_busy_worker_swaps_and_rolls_back_with_no_comment_lost(deployment, registry):
    worker = deployment.start_worker(f"--registry={registry.location}", "--metrics-port=0")
    numbers = count(step=100)

    def traffic_names(model):
        start = next(numbers)
        deployment.send(backlog(range(start, start + 100)), partition=0)
        return any(verdict["model"] == model for verdict in deployment.verdicts()[-100:])

    worker.wait_for_log("Reading 4 partitions")
    original = bundled().manifest.id
    worker.wait_until(lambda: traffic_names(original), "the bundled model scored")
    newer = promoted(registry, variant(1))
    worker.wait_until(lambda: traffic_names(newer), "the new model scored")
    assert worker.metric("toxsieve_model_info", model=newer) == 1
    registry.rollback()
    worker.wait_for_log(f"Swapped to model {original}")
    traffic_names(original)
    deployment.drain(worker)

    assert deployment.ids() == list(range(next(numbers)))
    models = [model for model, _ in groupby(each["model"] for each in deployment.verdicts())]
    assert (models[0], models[-1], set(models)) == (original, original, {original, newer})
    assert worker.metric("toxsieve_swaps_total", outcome="swapped") == 2

"""Each behaviour holds in a folder and in a real S3-compatible store."""

import argparse
import time

import pytest

from tests.support.snapshots import bundled, tiny, variant
from toxsieve import Moderator
from toxsieve.errors import SnapshotError
from toxsieve.snapshot import registry as registry_module
from toxsieve.snapshot.registry import Registry, open_snapshot
from toxsieve_trainer.cli import promote, prune, rollback, snapshots

REJECTED = {"gate": {"passed": False, "reasons": ["AUC fell", "too many flips"]}}


@pytest.fixture
def registry(location):
    return Registry(location, create=True)


def published(registry, number, **fields):
    snapshot = tiny(number, **fields)
    registry.publish(snapshot)
    return snapshot.manifest.id


def held(registry):
    return [manifest.id for manifest in registry.manifests()]


def test_a_promoted_snapshot_scores(registry):
    snapshot = variant(1)
    registry.publish(snapshot)
    assert open_snapshot(registry.location).manifest.id == bundled().manifest.id
    registry.promote(snapshot.manifest.id)
    assert Moderator(registry.location).score("Hello.")[0]["model"] == snapshot.manifest.id


def test_a_mistyped_location_is_an_error(location):
    with pytest.raises(SnapshotError, match=r"does not exist|is not a registry"):
        open_snapshot(location)


def test_a_lost_pointer_does_not_bring_back_the_bundled_model(registry):
    registry.promote(published(registry, 1))
    registry.store.delete("live.json")
    with pytest.raises(SnapshotError, match=r"has no live\.json"):
        open_snapshot(registry.location)


def test_a_missing_bucket_and_wrong_keys_are_one_line(bucket, monkeypatch):
    with pytest.raises(SnapshotError, match=r"^cannot use the registry .*NoSuchBucket.*$"):
        Registry(f"{bucket}-misspelt/live")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    with pytest.raises(SnapshotError, match="SignatureDoesNotMatch") as raised:
        Registry(bucket)
    assert "wrong-secret" not in str(raised.value)


@pytest.mark.parametrize("url", ["ftp://models", "s3://user:hunter2@models/live", "s3://"])
def test_other_urls_are_refused_without_being_repeated(url):
    with pytest.raises(SnapshotError, match=r"^a registry must be a folder or s3://BUCKET/PREFIX$"):
        Registry(url)


def test_damage_is_named_where_it_is_stored_and_blocks_promotion(registry):
    damaged = published(registry, 1)
    registry.store.put(f"snapshots/{damaged}/a.onnx", b"other bytes")
    with pytest.raises(SnapshotError, match=f"{registry.location}/snapshots/{damaged} is damaged"):
        registry.promote(damaged)
    assert registry.live_id() is None


def test_rollbacks_retrace_what_was_live_and_end_at_the_bundled_model(registry):
    first, second = published(registry, 1), published(registry, 3)
    rejected = published(registry, 2, training=REJECTED)
    registry.promote(first)
    with pytest.raises(SnapshotError, match=r"the gate rejected .*AUC fell"):
        registry.promote(rejected)
    registry.promote(second)
    registry.promote(second)
    assert [registry.rollback(), registry.rollback()] == [first, None]
    assert open_snapshot(registry.location).manifest.id == bundled().manifest.id
    with pytest.raises(SnapshotError, match="already serves the bundled model"):
        registry.rollback()


def test_a_candidate_does_not_undo_a_rollback_made_while_it_trained(registry):
    parent, candidate = published(registry, 1), published(registry, 2)
    assert registry.promote_if_live(parent, None)
    registry.rollback()
    assert not registry.promote_if_live(candidate, parent)
    assert registry.live_id() is None


def test_pruning_spares_the_live_snapshot_its_parent_and_its_predecessor(registry):
    parent, old, before = (published(registry, number) for number in range(3))
    live, unused, newest = (
        published(registry, 3, parent=parent),
        *(published(registry, number) for number in (4, 5)),
    )
    for snapshot_id in (old, before, live):
        registry.promote(snapshot_id)
    assert set(registry.prune(keep=1)) == {old, unused}
    assert held(registry) == [parent, before, live, newest]
    assert not registry.store.written(f"snapshots/{old}")
    assert [registry.rollback(), registry.rollback()] == [before, None]


def test_pruning_clears_a_dead_publishers_files_but_not_a_busy_ones(registry, monkeypatch):
    registry.store.put("snapshots/0123456789ab/a.onnx", b"half")
    assert registry.prune(keep=0) == []
    monkeypatch.setattr(registry_module, "ABANDONED_SECONDS", -time.time())
    assert registry.prune(keep=0) == ["0123456789ab"]
    assert not registry.store.written("snapshots")


def test_notes_are_kept_once_and_by_kind(registry):
    registry.add_note("forgotten", "a")
    registry.add_note("forgotten", "a")
    registry.add_note("forgotten-too", "b")
    registry.prune(keep=0)
    assert Registry(registry.location).notes("forgotten") == {"a"}
    assert registry.notes("unknown") == set()
    with pytest.raises(SnapshotError, match="cannot name a note"):
        registry.add_note("forgotten", "../../live.json")


def test_the_commands(registry, capsys):
    def run(command, *flags):
        parser = argparse.ArgumentParser()
        parser.set_defaults(config=None)
        command.configure(parser)
        command.run(parser.parse_args([*flags, "--registry", registry.location]))
        return capsys.readouterr().out

    first, second = published(registry, 1), published(registry, 2)
    rejected = published(registry, 3, parent=second, training=REJECTED)
    run(promote, first)
    run(promote, second)
    lines = run(snapshots).splitlines()
    assert [" live " in line for line in lines] == [False, True, False]
    assert f"parent {second}" in lines[2]
    assert lines[2].endswith("rejected: AUC fell; too many flips")
    assert run(prune, "--keep=0") == f"Deleted {rejected}.\n"
    assert run(rollback, "--bundled").startswith("The bundled model is live")
    assert registry.live_id() is None

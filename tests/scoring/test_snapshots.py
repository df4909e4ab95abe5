import json
import shutil

import msgspec
import pytest

from toxsieve import Moderator
from toxsieve.errors import SnapshotError
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve.snapshot.manifest import Thresholds
from toxsieve.snapshot.registry import Registry, open_snapshot

replace = msgspec.structs.replace


@pytest.fixture(scope="module")
def bundled():
    return Snapshot.read(BUNDLED)


def changed(snapshot, **fields):
    return Snapshot.seal(replace(snapshot.manifest, **fields), snapshot.files)


def test_the_bundled_snapshot_fits_in_35_megabytes_and_holds_no_pickle():
    files = list(BUNDLED.iterdir())
    assert sum(path.stat().st_size for path in files) <= 35_000_000
    assert {path.suffix for path in files} == {".json", ".onnx", ".safetensors"}


def test_a_registry_serves_the_bundled_model_until_another_is_promoted(bundled, tmp_path):
    assert open_snapshot(tmp_path).manifest.id == bundled.manifest.id
    strict = changed(
        bundled, scoring=replace(bundled.manifest.scoring, thresholds=Thresholds(0, 1))
    )
    registry = Registry(tmp_path, create=True)
    registry.publish(strict)
    assert open_snapshot(tmp_path).manifest.id == bundled.manifest.id
    registry.promote(strict.manifest.id)
    (verdict,) = Moderator(tmp_path).score("Good morning.")
    assert (verdict["model"], verdict["action"]) == (strict.manifest.id, "review")


def test_a_mistyped_registry_is_an_error_not_the_bundled_model(tmp_path):
    with pytest.raises(SnapshotError, match="does not exist"):
        Moderator(tmp_path / "regsitry")
    (tmp_path / "notes.txt").touch()
    with pytest.raises(SnapshotError, match="is not a registry"):
        Moderator(tmp_path)


def test_an_unknown_snapshot_cannot_be_promoted(tmp_path):
    registry = Registry(tmp_path, create=True)
    for name in ("abc123", ".."):
        with pytest.raises(SnapshotError, match="has no snapshot"):
            registry.promote(name)
    assert registry.live_id() is None


def edit(**fields):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("recurrent.safetensors", lambda p: p.write_bytes(p.read_bytes()[:-1]), "match its hash"),
        ("transformer.onnx", lambda p: p.unlink(), "transformer.onnx cannot be read"),
        ("manifest.json", lambda p: p.write_bytes(b'{"\xff'), "manifest.json cannot be read"),
        ("manifest.json", edit(created="never"), "does not match its id"),
        ("manifest.json", edit(format=99), "format 99.*upgrade"),
    ],
)
def test_damage_is_named(tmp_path, file, damage, cause):
    folder = shutil.copytree(BUNDLED, tmp_path / "copy")
    damage(folder / file)
    with pytest.raises(SnapshotError, match=cause):
        Snapshot.read(folder)


def test_a_snapshot_of_another_text_preparation_is_refused(bundled):
    with pytest.raises(SnapshotError, match="text preparation 99"):
        Moderator(changed(bundled, text_version=99))

"""Snapshots made from the bundled one, with no training."""

from functools import cache

from msgspec.structs import replace

from toxsieve.snapshot.folder import BUNDLED, Snapshot


@cache
def bundled() -> Snapshot:
    return Snapshot.read(BUNDLED)


def variant(number: int, **fields) -> Snapshot:
    """Scores as the bundled model does, under an id of its own. Higher numbers are newer."""
    manifest = replace(bundled().manifest, created=f"2030-01-01T00:00:00.{number:06}Z", **fields)
    return Snapshot.seal(manifest, bundled().files)


def tiny(number: int, **fields) -> Snapshot:
    """A registry stores it quickly, and no model loads from it."""
    manifest = replace(bundled().manifest, created=f"2030-01-01T00:00:00.{number:06}Z", **fields)
    return Snapshot.seal(manifest, {f"{part}.onnx": b"%d" % number * 1000 for part in "abc"})

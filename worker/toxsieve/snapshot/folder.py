"""Seals and reads one snapshot's folder, checking every byte against its hash."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import msgspec

from toxsieve.errors import SnapshotError
from toxsieve.snapshot.manifest import FORMAT, MANIFEST_FILE, Manifest

BUNDLED = Path(__file__).parents[1] / "bundled"


@dataclass(frozen=True)
class Snapshot:
    """Holds the verified bytes, so that what is served is what was checked."""

    manifest: Manifest
    files: Mapping[str, bytes]

    @classmethod
    def seal(cls, manifest: Manifest, files: Mapping[str, bytes]) -> Self:
        """Fills in the manifest's hashes and id."""
        hashes = {name: sha256(files[name]).hexdigest() for name in sorted(files)}
        manifest = msgspec.structs.replace(manifest, files=hashes)
        snapshot_id = _identify(msgspec.json.decode(msgspec.json.encode(manifest)))
        return cls(msgspec.structs.replace(manifest, id=snapshot_id), files)

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = read_manifest(folder)
        files = {}
        for name, expected in manifest.files.items():
            files[name] = _read(folder, name)
            if sha256(files[name]).hexdigest() != expected:
                raise _damaged(folder, f"{name} does not match its hash")
        return cls(manifest, files)


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = msgspec.json.decode(_read(folder, MANIFEST_FILE), type=dict[str, Any])
        if isinstance(version := fields.get("format"), int) and version > FORMAT:
            raise SnapshotError(
                f"the snapshot in {folder} has format {version}, and this toxsieve reads up to "
                f"{FORMAT}: upgrade toxsieve"
            )
        manifest = msgspec.convert(fields, Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged(folder, f"{MANIFEST_FILE} cannot be read ({error})") from None
    if manifest.id != _identify(fields):
        raise _damaged(folder, f"{MANIFEST_FILE} does not match its id")
    return manifest


def _identify(fields: dict[str, Any]) -> str:
    return sha256(msgspec.json.encode(fields | {"id": ""}, order="sorted")).hexdigest()[:12]


def _read(folder: Path, name: str) -> bytes:
    if Path(name).name != name:
        raise _damaged(folder, f"it names a file outside itself, {name!r}")
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise _damaged(folder, f"{name} cannot be read ({error.strerror})") from None


def _damaged(folder: Path, cause: str) -> SnapshotError:
    return SnapshotError(f"the snapshot in {folder} is damaged: {cause}")

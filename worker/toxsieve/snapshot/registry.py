"""A folder of immutable snapshots, and a pointer to the live one."""

import tempfile
from pathlib import Path

import msgspec

from toxsieve.errors import SnapshotError
from toxsieve.snapshot.folder import BUNDLED, Snapshot, read_manifest, write_durably
from toxsieve.snapshot.manifest import MANIFEST_FILE, Manifest

_POINTER_FILE = "live.json"


class _Pointer(msgspec.Struct):
    id: str


class Registry:
    def __init__(self, location: str | Path, *, create: bool = False) -> None:
        if "://" in str(location):
            raise SnapshotError("a registry must be a folder, not a URL")
        self.folder = Path(location).expanduser()
        self._snapshots = self.folder / "snapshots"
        if create:
            self._snapshots.mkdir(parents=True, exist_ok=True)
        if not self.folder.is_dir():
            raise SnapshotError(f"the registry {self.folder} does not exist, or is not a folder")
        # A typing mistake must not change the model. A new volume holds only these.
        strays = {path.name for path in self.folder.glob("[!.]*")} - {"lost+found"}
        if strays and not self._snapshots.is_dir():
            raise SnapshotError(f"{self.folder} is not a registry: it has no snapshots folder")

    def live_id(self) -> str | None:
        path = self.folder / _POINTER_FILE
        try:
            return msgspec.json.decode(path.read_bytes(), type=_Pointer).id
        except FileNotFoundError:
            return None
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise SnapshotError(f"{path} cannot be read: {error}") from None

    def manifests(self) -> list[Manifest]:
        """Oldest first."""
        paths = self._snapshots.glob(f"*/{MANIFEST_FILE}")
        return sorted((read_manifest(path.parent) for path in paths), key=lambda m: m.created)

    def read(self, snapshot_id: str) -> Snapshot:
        if not (snapshot_id.isalnum() and (self._snapshots / snapshot_id).is_dir()):
            raise SnapshotError(f"the registry {self.folder} has no snapshot {snapshot_id!r}")
        return Snapshot.read(self._snapshots / snapshot_id)

    def publish(self, snapshot: Snapshot) -> None:
        """Readers see all of the snapshot or none of it."""
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as scratch:
            staged = Path(scratch) / snapshot.manifest.id
            staged.mkdir()
            snapshot.write(staged)
            staged.rename(self._snapshots / staged.name)

    def promote(self, snapshot_id: str) -> None:
        self.read(snapshot_id)
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as scratch:
            staged = Path(scratch) / _POINTER_FILE
            write_durably(staged, msgspec.json.encode(_Pointer(snapshot_id)))
            staged.replace(self.folder / _POINTER_FILE)


def open_snapshot(location: str | Path | None) -> Snapshot:
    """The registry's live snapshot; the bundled one where there is no registry or none is live."""
    if location is not None:
        registry = Registry(location)
        if (live := registry.live_id()) is not None:
            return registry.read(live)
    return Snapshot.read(BUNDLED)

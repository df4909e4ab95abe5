"""Immutable snapshots, a pointer to the live one, and small notes, in a folder or a bucket."""

import re
import time
import uuid
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toxsieve.errors import SnapshotError
from toxsieve.snapshot.folder import BUNDLED, Snapshot, read_manifest
from toxsieve.snapshot.manifest import MANIFEST_FILE, Manifest
from toxsieve.snapshot.pointer import POINTER_FILE, Pointer
from toxsieve.snapshot.store import FolderStore, Store

# Files with no manifest belong to a publisher that is still writing, or that was killed.
ABANDONED_SECONDS = 24 * 3600


class Registry:
    """Any number of processes may use one at once, and any may be killed at any moment."""

    def __init__(self, location: str | Path, *, create: bool = False) -> None:
        self.folder = None if "://" in str(location) else Path(location).expanduser()
        self.store: Store = (
            FolderStore(self.folder, create=create) if self.folder else _bucket(str(location))
        )
        self.location = self.store.location
        # A typing mistake must not change the model.
        if self.store.get(POINTER_FILE) is None:
            if create:
                self._move(lambda pointer: pointer)
            elif not (self.store.is_empty() or self.store.get(POINTER_FILE)):
                raise SnapshotError(f"{self.location} is not a registry: it has no {POINTER_FILE}")

    def pointer(self) -> Pointer:
        return Pointer.decode(self.store.get(POINTER_FILE), self.location)

    def live_id(self) -> str | None:
        """None means the bundled model."""
        return self.pointer().id

    def manifests(self) -> list[Manifest]:
        """Oldest first."""
        found = []
        for snapshot_id in self._published().difference(self.pointer().pruning):
            try:
                found.append(self._manifest(snapshot_id))
            except SnapshotError:
                if self._holds(snapshot_id):  # Otherwise it was pruned meanwhile.
                    raise
        return sorted(found, key=lambda manifest: (manifest.created, manifest.id))

    def read(self, snapshot_id: str) -> Snapshot:
        self._require(snapshot_id)
        try:
            with self.store.on_disk(f"snapshots/{snapshot_id}") as folder:
                snapshot = Snapshot.read(folder)
        except SnapshotError:
            self._require(snapshot_id)  # One pruned meanwhile is not damaged.
            raise
        if snapshot.manifest.id != snapshot_id:
            raise SnapshotError(f"{snapshot_id} in {self.location} holds another snapshot's files")
        return snapshot

    def publish(self, snapshot: Snapshot) -> None:
        """Readers see all of the snapshot or none of it, because the manifest is written last."""
        manifest = snapshot.manifest
        if manifest.id in self._move(lambda pointer: pointer).pruning:
            raise SnapshotError(f"snapshot {manifest.id} is half pruned: run `trainer prune` first")
        encoded = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
        for name, content in [*snapshot.files.items(), (MANIFEST_FILE, encoded)]:
            self.store.put(f"snapshots/{manifest.id}/{name}", content)

    def promote(self, snapshot_id: str) -> None:
        self._promote(snapshot_id, lambda _: True)

    def promote_if_live(self, snapshot_id: str, expected: str | None) -> bool:
        """False, and no change, if another trainer or a rollback has moved the pointer."""
        return self._promote(snapshot_id, lambda live: live == expected)

    def rollback(self, *, to_bundled: bool = False) -> str | None:
        """Goes back to what was live before, and returns its id; None for the bundled model."""

        def back(pointer: Pointer) -> Pointer:
            if pointer.id is None and (to_bundled or not pointer.history):
                raise SnapshotError(f"{self.location} already serves the bundled model")
            moved = replace(pointer, id=None, history=()) if to_bundled else pointer.moved_back()
            if moved.id is not None:
                self.read(moved.id)
            return moved

        return self._move(back).id

    def prune(self, keep: int) -> list[str]:
        """Spares the newest `keep`, the live one, its parent, origin and predecessor."""

        def mark(pointer: Pointer) -> Pointer:
            manifests = self.manifests()
            kept = {pointer.id, *pointer.history[-1:]}
            for live in (manifest for manifest in manifests if manifest.id == pointer.id):
                kept |= {live.parent, live.training.get("origin")}
            old = {manifest.id for manifest in manifests[::-1][max(keep, 0) :]}
            return pointer.without((old | self._abandoned()) - kept)

        # Once marked they cannot be promoted, and a later call finishes what this one leaves.
        doomed = self._move(mark).pruning
        for snapshot_id in filter(str.isalnum, doomed):
            self.store.delete(f"snapshots/{snapshot_id}/{MANIFEST_FILE}")
            self.store.delete(f"snapshots/{snapshot_id}")
        self._move(lambda p: replace(p, pruning=tuple(i for i in p.pruning if i not in doomed)))
        return list(doomed)

    def add_note(self, kind: str, name: str) -> None:
        """Stores a name for good."""
        key = f"notes/{_plain(kind)}/{_plain(name)}"
        self._move(lambda pointer: pointer)
        self.store.update(key, lambda _: b"")

    def notes(self, kind: str) -> frozenset[str]:
        names = self.store.written(f"notes/{_plain(kind)}")
        return frozenset(name for name in names if not name.startswith("."))

    def _promote(self, snapshot_id: str, accepts: Callable[[str | None], bool]) -> bool:
        if reasons := rejection(self.read(snapshot_id).manifest):
            raise SnapshotError(f"the gate rejected snapshot {snapshot_id}: {reasons}")
        promoted = False

        def forward(pointer: Pointer) -> Pointer:
            nonlocal promoted
            self._require(snapshot_id)
            promoted = accepts(pointer.id)
            return pointer.moved_to(snapshot_id) if promoted else pointer

        self._move(forward)
        return promoted

    def _move(self, change: Callable[[Pointer], Pointer]) -> Pointer:
        """Changes the pointer atomically. A registry that has none gets one."""

        def rewrite(content: bytes | None) -> bytes:
            before = Pointer.decode(content, self.location)
            if (after := change(before)) == before and content is not None:
                return content
            return msgspec.json.encode(replace(after, revision=uuid.uuid4().hex))

        return Pointer.decode(self.store.update(POINTER_FILE, rewrite), self.location)

    def _manifest(self, snapshot_id: str) -> Manifest:
        with self.store.on_disk(f"snapshots/{snapshot_id}", MANIFEST_FILE) as folder:
            return read_manifest(folder)

    def _holds(self, snapshot_id: str) -> bool:
        return (
            snapshot_id.isalnum()
            and snapshot_id not in self.pointer().pruning
            and self.store.get(f"snapshots/{snapshot_id}/{MANIFEST_FILE}") is not None
        )

    def _require(self, snapshot_id: str) -> None:
        if not self._holds(snapshot_id):
            raise SnapshotError(f"the registry {self.location} has no snapshot {snapshot_id!r}")

    def _published(self) -> set[str]:
        keys = (key.partition("/") for key in self.store.written("snapshots"))
        return {folder for folder, _, name in keys if name == MANIFEST_FILE}

    def _abandoned(self) -> set[str]:
        written = self.store.written("snapshots")
        recent = time.time() - ABANDONED_SECONDS
        folders = {key: key.partition("/")[0] for key in written}
        in_use = {folders[k] for k, at in written.items() if at > recent or MANIFEST_FILE in k}
        return set(filter(str.isalnum, folders.values())) - in_use


def rejection(manifest: Manifest) -> str | None:
    """Why the gate rejected a snapshot, if it did."""
    gate = manifest.training.get("gate")
    if not gate or gate["passed"]:
        return None
    return "; ".join(gate["reasons"]) or "no reason was recorded"


def open_snapshot(location: str | Path | None) -> Snapshot:
    """The registry's live snapshot; the bundled one where there is no registry or none is live."""
    if location is not None:
        registry = Registry(location)
        if (live := registry.live_id()) is not None:
            return registry.read(live)
    return Snapshot.read(BUNDLED)


def _bucket(url: str) -> Store:
    # The URL is not repeated, in case it holds a password.
    if not re.fullmatch(r"s3://[\w.-]+(/[^?#]*)?", url):
        raise SnapshotError("a registry must be a folder or s3://BUCKET/PREFIX")
    if not find_spec("boto3"):
        raise SnapshotError("a registry in S3 needs the s3 extra: pip install '.[s3]'")
    from toxsieve.snapshot.bucket import BucketStore

    return BucketStore(url)


def _plain(name: str) -> str:
    if not re.fullmatch(r"[\w-][\w.:+=-]*", name):
        raise SnapshotError(f"{name!r} cannot name a note: use letters, digits, dots and dashes")
    return name

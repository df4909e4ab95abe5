"""Where a registry keeps its bytes, and the store that is a folder."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from toxsieve.errors import SnapshotError

LOCK_SECONDS = 60

# From the stored bytes, if any, to those that replace them. It may be called more than once.
Change = Callable[[bytes | None], bytes]


class Store(Protocol):
    """Keys are relative paths. A reader sees all of a value or none. Faults are SnapshotErrors."""

    location: str

    def is_empty(self) -> bool: ...

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, content: bytes) -> None: ...

    def update(self, key: str, change: Change, *, private: bool = False) -> bytes:
        """Applies `change` with no other update in between, and returns the new value."""

    def written(self, folder: str) -> dict[str, float]:
        """When each key below `folder` was written. The keys are relative to it."""

    def delete(self, key: str) -> None:
        """Removes a key, or a folder of keys, if it is there."""

    def on_disk(self, folder: str, only: str = "") -> AbstractContextManager[Path]:
        """A local folder that holds those keys, or at least the one named `only`."""


class FolderStore:
    def __init__(self, folder: Path, *, create: bool) -> None:
        self.location = str(folder)
        self._folder = folder
        with self._faults():
            if create:
                (folder / "snapshots").mkdir(parents=True, exist_ok=True)
            self._require_folder()

    def is_empty(self) -> bool:
        # A new volume holds only hidden files and this folder.
        with self._faults():
            names = {path.name for path in self._folder.glob("[!.]*")} - {"lost+found"}
        return names <= {"snapshots"} and not self.written("snapshots")

    def get(self, key: str) -> bytes | None:
        with self._faults():
            with suppress(FileNotFoundError):
                return (self._folder / key).read_bytes()
            self._require_folder()
        return None

    def put(self, key: str, content: bytes, mode: int = 0o666) -> None:
        path = self._folder / key
        staged = path.with_name(f".{uuid.uuid4().hex}")
        with self._faults():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with open(staged, "wb", opener=lambda at, how: os.open(at, how, mode)) as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
            _sync_folder(path.parent)

    def update(self, key: str, change: Change, *, private: bool = False) -> bytes:
        # The system drops the lock of a process that dies.
        with self._faults(), FileLock(self._folder / ".lock", timeout=LOCK_SECONDS):
            before = self.get(key)
            if (after := change(before)) != before:
                self.put(key, after, 0o600 if private else 0o666)
        return after

    def written(self, folder: str) -> dict[str, float]:
        top, found = self._folder / folder, {}
        with self._faults():
            for parent, _, names in os.walk(top, onerror=_unless_gone):
                for path in (Path(parent, name) for name in names):
                    with suppress(FileNotFoundError):
                        found[path.relative_to(top).as_posix()] = path.stat().st_mtime
        return found

    def delete(self, key: str) -> None:
        path = self._folder / key
        with self._faults(), suppress(FileNotFoundError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    @contextmanager
    def on_disk(self, folder: str, only: str = "") -> Iterator[Path]:
        yield self._folder / folder

    def _require_folder(self) -> None:
        if not self._folder.is_dir():
            raise SnapshotError(f"the registry {self.location} does not exist, or is not a folder")

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise SnapshotError(f"another process holds the lock of {self.location}") from None
        except OSError as error:
            raise SnapshotError(f"cannot use the registry {self.location}: {error}") from None


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _sync_folder(folder: Path) -> None:
    """Keeps renames in order through a power cut, on systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

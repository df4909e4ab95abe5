"""Keeps the registry's live snapshot loaded, for any server that runs for long."""

import ctypes
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from prometheus_client import Counter, Gauge, Info

from toxsieve.errors import SnapshotError, ToxsieveError
from toxsieve.scoring.moderator import Moderator
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Manifest
from toxsieve.snapshot.registry import Registry, open_snapshot

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
RELOAD_SECONDS = 30.0

MODEL = Info("toxsieve_model", "The snapshot that scores.")
CURRENT = Gauge("toxsieve_model_current", "1 if that is known to be the registry's live one.")
SWAPS = Counter("toxsieve_swaps", "Attempts to follow the registry.", ["outcome"])
for _outcome in ("swapped", "bad_snapshot", "registry_unreachable"):
    SWAPS.labels(_outcome)


class Serving(NamedTuple):
    moderator: Moderator
    manifest: Manifest


class LiveModel:
    """Read `serving` once for each batch or request: it is replaced whole, and never changed."""

    def __init__(self, location: str | None, build: Callable[[Snapshot], Moderator]) -> None:
        """Loads the live snapshot. Only here does a fault raise: later the old model serves on."""
        self._build = build
        self._registry = None if location is None else Registry(location)
        self._live_id = self._registry.live_id() if self._registry else None
        self._complaint: str | None = None
        self._failed: tuple[str | None, float] | None = None
        self._serve(self._live_id)
        CURRENT.set(1)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Follows the registry on a thread of its own."""
        stopped = threading.Event()

        def watch() -> None:
            settled = self._live_id
            while not stopped.wait(POLL_SECONDS):
                # By now the batches that held the model before the last swap have finished.
                if settled != self._live_id:
                    _return_freed_memory()
                    settled = self._live_id
                self.refresh()

        threading.Thread(target=watch, name="registry", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def refresh(self) -> None:
        """Swaps if the pointer has moved. Blocks while the snapshot loads, and never raises."""
        if self._registry is None:
            return
        try:
            pointer = self._registry.pointer()
            # A lost volume looks like an empty registry, and must not pass for a rollback.
            if self._live_id and not (pointer.id or pointer.revision):
                raise SnapshotError(f"the pointer of {self._registry.location} has vanished")
        except Exception as error:
            self._complain("registry_unreachable", error)
            return
        if pointer.id == self._live_id or self._swap(pointer.id):
            self._complaint = self._failed = None
            CURRENT.set(1)

    def _swap(self, live_id: str | None) -> bool:
        if self._failed and self._failed[0] == live_id and time.monotonic() < self._failed[1]:
            return False
        try:
            self._serve(live_id)
        except Exception as error:  # A runtime refuses a graph with errors of its own.
            self._failed = live_id, time.monotonic() + RELOAD_SECONDS
            self._complain("bad_snapshot", error)
            return False
        SWAPS.labels("swapped").inc()
        model = self.serving.manifest.id
        log.info("Swapped to model %s", model, extra={"event": "swapped", "model": model})
        return True

    def _serve(self, live_id: str | None) -> None:
        registry = self._registry
        snapshot = registry.read(live_id) if registry and live_id else open_snapshot(None)
        self.serving = Serving(self._build(snapshot), snapshot.manifest)
        self._live_id = live_id
        MODEL.info({"model": snapshot.manifest.id})

    def _complain(self, outcome: str, error: Exception) -> None:
        SWAPS.labels(outcome).inc()
        CURRENT.set(0)
        cause = str(error) if isinstance(error, ToxsieveError) else repr(error)
        if cause != self._complaint:
            model = self.serving.manifest.id
            log.error("Model %s serves on: %s", model, cause, extra={"event": outcome})
        self._complaint = cause


def _return_freed_memory() -> None:
    """glibc keeps what an old model has freed, in holes that the next one does not quite fit."""
    with suppress(AttributeError, OSError, TypeError):  # Other C libraries have no such call.
        ctypes.CDLL(None).malloc_trim(0)

"""A registry's one changing record. Every decision about what is live is one update of it."""

from typing import Self

import msgspec

from toxsieve.errors import SnapshotError

POINTER_FILE = "live.json"
HISTORY_LENGTH = 100


class Pointer(msgspec.Struct, frozen=True):
    # None stands for the bundled model.
    id: str | None
    # What was live before, the latest last.
    history: tuple[str | None, ...] = ()
    # Snapshots whose files may be half deleted. They count as gone.
    pruning: tuple[str, ...] = ()
    # New at every write, so that a writer can tell its own change, and notice any other.
    revision: str = ""

    @classmethod
    def decode(cls, content: bytes | None, location: str) -> Self:
        try:
            return cls(None) if content is None else msgspec.json.decode(content, type=cls)
        except (ValueError, msgspec.DecodeError) as error:
            raise SnapshotError(f"{location}/{POINTER_FILE} cannot be read: {error}") from None

    def moved_to(self, snapshot_id: str) -> Self:
        if snapshot_id == self.id:
            return self
        history = (*self.history, self.id)[-HISTORY_LENGTH:]
        return msgspec.structs.replace(self, id=snapshot_id, history=history)

    def moved_back(self) -> Self:
        previous = self.history[-1] if self.history else None
        return msgspec.structs.replace(self, id=previous, history=self.history[:-1])

    def without(self, doomed: set[str]) -> Self:
        history = tuple(each for each in self.history if each not in doomed)
        pruning = tuple(sorted({*self.pruning, *doomed}))
        return msgspec.structs.replace(self, history=history, pruning=pruning)

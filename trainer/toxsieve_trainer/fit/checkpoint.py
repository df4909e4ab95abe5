"""Work saved along the way, so that a stopped run goes on where it was."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Self

import msgspec
import torch

from toxsieve.errors import InputError


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    @classmethod
    def named(cls, folder: Path, name: str, *inputs: object) -> Self:
        """Named after all that the work depends on, so that a changed run cannot resume it."""
        key = sha256(msgspec.json.encode(inputs)).hexdigest()[:16]
        return cls(folder / f"{name}-{key}.pt")

    def load(self) -> Any:
        if not self.path.exists():
            return None
        try:
            return torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, UnpicklingError):
            raise InputError(f"the checkpoint {self.path} is damaged: delete it") from None

    def save(self, state: object) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_suffix(".partial")
        torch.save(state, partial)
        partial.replace(self.path)

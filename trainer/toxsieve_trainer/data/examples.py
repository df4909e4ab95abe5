"""Labelled rows, held by column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from hashlib import blake2b
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toxsieve.records import LABELS
from toxsieve.scoring.cascade import Mask
from toxsieve.text.tokens import Indices

Floats = NDArray[np.float32]

# A soft label or identity share counts as present from here up.
CUT = 0.5


@dataclass(frozen=True)
class Examples:
    # Prepared texts, and where each one's hash falls between 0 and 1.
    texts: NDArray[np.object_]
    lots: NDArray[np.float64]
    # A column for each of LABELS, NaN where unknown. Teachers label a row with no toxicity.
    targets: Floats
    # Each row's copy of its stratum's settings; `natural_rate` is NaN where it has none.
    keep: Floats
    weight: Floats
    shift: Floats
    validation_share: Floats
    natural_rate: Floats
    # Whether the row is taken as a fair sample of traffic, and so can calibrate.
    representative: Mask
    identities: dict[str, Mask]

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def toxic(self) -> Mask:
        return self.targets[:, 0] >= CUT

    @property
    def labelled(self) -> Mask:
        return ~np.isnan(self.targets[:, 0])

    @property
    def mentions_identity(self) -> Mask:
        mentions: Mask = np.any([np.zeros(len(self), bool), *self.identities.values()], axis=0)
        return mentions

    @property
    def labels(self) -> list[str]:
        """Those with both a positive and a negative row to learn from."""
        columns = zip(LABELS, self.targets.T, strict=True)
        return [label for label, known in columns if (known >= CUT).any() and (known < CUT).any()]

    def select(self, rows: Mask | Indices) -> Self:
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        identities = {name: mask[rows] for name, mask in self.identities.items()}
        return replace(self, identities=identities, **columns)

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> Self:
        columns = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _COLUMNS}
        identities = {
            name: np.concatenate([p.identities.get(name, np.zeros(len(p), bool)) for p in parts])
            for name in dict.fromkeys(name for part in parts for name in part.identities)
        }
        return cls(identities=identities, **columns)

    def digest(self) -> str:
        """Changes with anything that training reads."""
        digest = blake2b(digest_size=16)
        for column in (self.lots, self.targets, self.keep, self.weight, self.shift):
            digest.update(column.tobytes())
        digest.update(self.mentions_identity.tobytes())
        return digest.hexdigest()


_COLUMNS = [field.name for field in fields(Examples) if field.name != "identities"]


def hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.fromiter(map(int.from_bytes, digests), np.uint64)


def draw_lots(texts: Iterable[str]) -> NDArray[np.float64]:
    """A number from 0 to 1 for each text, the same in every run and in any letter case."""
    return hashes(map(str.casefold, texts)).astype(np.float64) / 2**64

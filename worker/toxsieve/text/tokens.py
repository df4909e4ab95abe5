"""Token ids for many texts, held flat so that memory follows the text and not the padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Tokens:
    """Text `i` is `ids[starts[i] : starts[i] + lengths[i]]`; `features` has a row per token."""

    ids: NDArray[np.int32]
    features: NDArray[np.float16]
    starts: Indices
    lengths: Indices

    @classmethod
    def from_lists(cls, texts: Sequence[Sequence[int]]) -> Self:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        ids = np.fromiter(chain.from_iterable(texts), np.int32, int(lengths.sum()))
        return cls.from_flat(ids, lengths)

    @classmethod
    def from_flat(cls, ids: NDArray[np.int32], lengths: Indices) -> Self:
        return cls(ids, np.empty((len(ids), 0), np.float16), _starts(lengths), lengths)

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> Self:
        """Joins freshly encoded parts, not selections."""
        lengths = np.concatenate([part.lengths for part in parts])
        ids = np.concatenate([part.ids for part in parts])
        return cls(ids, np.concatenate([p.features for p in parts]), _starts(lengths), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def select(self, texts: Indices) -> Self:
        return type(self)(self.ids, self.features, self.starts[texts], self.lengths[texts])


class Encoder(Protocol):
    @property
    def markers(self) -> tuple[list[int], list[int]]:
        """The ids that open and close every window."""

    @property
    def size(self) -> int:
        """How many different ids there are."""

    def encode(self, texts: Sequence[str]) -> Tokens:
        """Encodes prepared texts, whole."""

    def to_json(self) -> bytes: ...


def places(lengths: Indices) -> Indices:
    """Each item's place within its group, for consecutive groups of these lengths."""
    return np.arange(lengths.sum()) - np.repeat(_starts(lengths), lengths)


def _starts(lengths: Indices) -> Indices:
    return np.cumsum(lengths) - lengths

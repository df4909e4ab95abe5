"""The stream's comments, thinned so that no stranger's text can outweigh the rest."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np

from toxsieve.records import CommentId
from toxsieve.scoring.cascade import Mask
from toxsieve.text.ngrams import Hashing, NgramEncoder

MOST_ROWS = 100_000
# An author may have this share of the rows, or this many times the median author's count.
_AUTHOR_SHARE = 0.001
_TIMES_THE_MEDIAN = 3
# MinHash: texts that share 90% of their n-grams collapse 97 times in 100; 50%, 1 in 130.
_BANDS = 8
_HASHES_IN_A_BAND = 10
_CHUNK_ROWS = 2_000


class StreamRow(NamedTuple):
    id: CommentId | None
    # Prepared.
    text: str
    author: str | None
    # False where the row was sampled because it escalated, and so is not typical of traffic.
    typical: bool
    original: str
    author_is_hashed: bool


def thin(rows: Sequence[StreamRow]) -> list[StreamRow]:
    """Takes rows oldest first, and keeps the newest."""
    fresh = _distinct([row.text for row in rows[::-1]])
    newest = [row for row, is_fresh in zip(rows[::-1], fresh, strict=True) if is_fresh]
    counts = Counter(row.author for row in newest if row.author is not None)
    typical_count = median(counts.values()) if counts else 0
    most = max(_AUTHOR_SHARE * min(len(newest), MOST_ROWS), _TIMES_THE_MEDIAN * typical_count)
    # Where few rows name an author, the median author may be the one who floods.
    most = min(most, max(_TIMES_THE_MEDIAN, 20 * _AUTHOR_SHARE * len(newest)))
    seen: Counter[str | None] = Counter()
    kept = []
    for row in newest:
        seen[row.author] += 1
        if row.author is None or seen[row.author] <= most:
            kept.append(row)
    return kept[:MOST_ROWS][::-1]


def _distinct(texts: Sequence[str]) -> Mask:
    """Whether each text is unlike all those before it."""
    distinct = np.ones(len(texts), bool)
    if not texts:
        return distinct
    chunks = [texts[start : start + _CHUNK_ROWS] for start in range(0, len(texts), _CHUNK_ROWS)]
    for band in np.concatenate([_bands(chunk) for chunk in chunks], axis=1):
        distinct &= np.isin(np.arange(len(texts)), np.unique(band, return_index=True)[1])
    return distinct


def _bands(texts: Sequence[str]) -> np.typing.NDArray[np.uint64]:
    # The suffix gives every text an n-gram, even one of punctuation alone.
    tokens = NgramEncoder(msgspec.json.encode(Hashing(30))).encode([f"{t} 0" for t in texts])
    ids = tokens.ids.astype(np.uint64)
    factors = np.random.default_rng(0).integers(2**63, size=(_BANDS, _HASHES_IN_A_BAND)) | 1
    bands = np.zeros((_BANDS, len(texts)), np.uint64)
    for band, own in zip(bands, factors.astype(np.uint64), strict=True):
        for factor in own:
            band += np.minimum.reduceat(ids * factor, tokens.starts)
    return bands

"""Hashed word and character n-grams as an encoder. It has no vocabulary, so no word is unknown."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np
from anyascii import anyascii

from toxsieve.text.tokens import Tokens

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SPACE = ord(" ")
# Lower-cases, and turns punctuation into spaces. An asterisk stands for a letter.
_FOLD = bytes(ord(c.lower()) if c.isalnum() or c == "*" else _SPACE for c in map(chr, range(128)))
_FOLD += b" " * 128
_SIZES = (3, 4, 5)
# Masks for the first 0 to 8 bytes of a little-endian integer.
_FIRST = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_SCATTER_WORD = np.uint64(0xC2B2AE3D27D4EB4F)


class Hashing(msgspec.Struct, frozen=True):
    bits: int


class NgramEncoder:
    """Gives each word, each pair of words and each 3 to 5 characters of a word, in text order."""

    def __init__(self, definition: bytes) -> None:
        self._hashing = msgspec.json.decode(definition, type=Hashing)
        self.markers: tuple[list[int], list[int]] = ([], [])
        self.size = 1 << self._hashing.bits

    def encode(self, texts: Sequence[str]) -> Tokens:
        folded = [_ascii(text).encode().translate(_FOLD, b"'") for text in texts]
        # Every text has a space on each side; the last ones let eight bytes be read anywhere.
        content = b" " + b"  ".join(folded) + b" " * 10
        edges = np.cumsum([0, *(len(text) + 2 for text in folded)])
        count = int(edges[-1])
        is_space = np.frombuffer(content, np.uint8) == _SPACE
        eights = np.ndarray(count + 1, "<u8", content, strides=(1,)).copy()

        keys = np.empty((count, len(_SIZES) + 2), np.uint64)
        wanted = np.zeros(keys.shape, bool)
        inside = np.ones(count, bool)
        for column, size in enumerate(_SIZES):
            inside &= ~is_space[size - 2 : count + size - 2]
            keys[:, column], wanted[:, column] = eights[:count] & _FIRST[size], inside

        # A word is known by its first eight letters, which also stems it.
        spaces = np.flatnonzero(is_space)
        sizes = np.diff(spaces) - 1
        starts, sizes = spaces[:-1][sizes > 0], sizes[sizes > 0]
        words = (eights[starts + 1] & _FIRST[np.minimum(sizes, 8)]) * _SCATTER_WORD
        words ^= words >> np.uint64(32)
        owners = np.searchsorted(edges, starts, side="right")
        keys[starts, -2], wanted[starts, -2] = words, True
        keys[starts[1:], -1] = words[:-1] * _SCATTER_WORD + words[1:]
        wanted[starts[1:], -1] = owners[1:] == owners[:-1]

        found = np.flatnonzero(wanted)
        ids = (keys.ravel()[found] * _SCATTER) >> np.uint64(64 - self._hashing.bits)
        lengths = np.diff(np.searchsorted(found, edges * keys.shape[1]))
        return Tokens.from_flat(ids.astype(np.int32), lengths)

    def to_json(self) -> bytes:
        return msgspec.json.encode(self._hashing)


def _ascii(text: str) -> str:
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: anyascii(run[0]), text)

"""Whole words as an encoder, each with the features that its vector cannot show."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from toxsieve.text.tokens import Indices, Tokens, places
from toxsieve.text.words import look_up, split

FEATURES = (
    "position_in_sentence",
    "position_in_text",
    "upper",
    "lower",
    "number",
    "punctuation",
    "capitals",
    "frequency",
)
UNKNOWN = 0  # The id of the mean vector.
_SENTENCE_ENDS = frozenset(".!?")
_LONGEST_CACHED = 40


class Vocabulary(msgspec.Struct, frozen=True):
    """`words[i]` has the id `i + 1`; `counts[id]` is how often training met it."""

    words: list[str]
    counts: list[int]
    look_up_chain: bool
    features: list[str]


class WordEncoder:
    def __init__(self, definition: bytes) -> None:
        self.vocabulary = msgspec.json.decode(definition, type=Vocabulary)
        self.markers: tuple[list[int], list[int]] = ([], [])
        self.size = len(self.vocabulary.words) + 1
        self._ids = {word: place for place, word in enumerate(self.vocabulary.words, start=1)}
        self._columns = [FEATURES.index(name) for name in self.vocabulary.features]
        self._top_frequency = math.log(2 + max(self.vocabulary.counts))
        self._describe_cached = lru_cache(maxsize=100_000)(self._describe)

    def id_of(self, word: str) -> int:
        form = look_up(word, self._ids) if self.vocabulary.look_up_chain else word
        return UNKNOWN if form is None else self._ids.get(form, UNKNOWN)

    def encode(self, texts: Sequence[str]) -> Tokens:
        # Each different word is looked up and described once, however often it stands.
        numbers: dict[str, int] = {}
        tokens = Tokens.from_lists(
            [
                [numbers.setdefault(word, len(numbers)) for word in split(text, self._ids)]
                for text in texts
            ]
        )
        described = [
            self._describe_cached(word) if len(word) <= _LONGEST_CACHED else self._describe(word)
            for word in numbers
        ]
        ids = np.array([word_id for word_id, _ in described], np.int32)
        shapes = np.array([shape for _, shape in described], np.float32).reshape(-1, 6)
        ends = np.array([word in _SENTENCE_ENDS for word in numbers], bool)[tokens.ids]
        ends[(tokens.starts + tokens.lengths - 1)[tokens.lengths > 0]] = True
        sentence_lengths = np.diff(np.flatnonzero(ends), prepend=-1)
        features = np.column_stack(
            [_positions(sentence_lengths), _positions(tokens.lengths), shapes[tokens.ids]]
        )
        return replace(
            tokens, ids=ids[tokens.ids], features=features[:, self._columns].astype(np.float16)
        )

    def to_json(self) -> bytes:
        return msgspec.json.encode(self.vocabulary)

    def _describe(self, word: str) -> tuple[int, tuple[float, ...]]:
        word_id = self.id_of(word)
        count = 0 if word_id == UNKNOWN else self.vocabulary.counts[word_id]
        return word_id, (
            word.isupper(),
            word.islower(),
            word.isdigit(),
            len(word) == 1 and unicodedata.category(word).startswith("P"),
            sum(map(str.isupper, word)) / len(word),
            math.log1p(count) / self._top_frequency,
        )


def _positions(lengths: Indices) -> NDArray[np.float64]:
    """From 0 at the first word of a group to 1 at its last."""
    shares: NDArray[np.float64] = places(lengths) / np.repeat(np.maximum(lengths - 1, 1), lengths)
    return shares

"""A general English word list, which tells a disguised word from a code, a name or a number."""

import math
from collections.abc import Mapping
from functools import cache

from spellchecker import SpellChecker

_LONGEST_WORD = 24
# The list gives this count to dictionary words that its corpus hardly has.
_RARE = 50
_CORPUS_WORDS = 1e9
_LONE_WORDS = frozenset("aiur")


@cache
def counts() -> Mapping[str, int]:
    """How often each lower-case word stands in film subtitles, which swear as people do."""
    return SpellChecker(language="en").word_frequency.dictionary


def is_common(word: str) -> bool:
    return counts()[word] > _RARE


def is_listed(word: str) -> bool:
    return word in counts()


def segment(letters: str) -> list[str] | None:
    """The likeliest words that run together into these lower-case letters, if any do."""
    # For each prefix that is made of words: its cost, and where its last word starts.
    best = {0: (0.0, 0)}
    for end in range(1, len(letters) + 1):
        if options := [
            (best[start][0] + math.log(_CORPUS_WORDS / max(counts()[word], _RARE)), start)
            for start in range(max(0, end - _LONGEST_WORD), end)
            if start in best and _stands_alone(word := letters[start:end])
        ]:
            best[end] = min(options)
    if (end := len(letters)) not in best:
        return None
    words = []
    while end:
        words.append(letters[best[end][1] : end])
        end = best[end][1]
    return words[::-1]


def _stands_alone(word: str) -> bool:
    # Rare short words could spell out anything.
    return counts()[word] > {1: math.inf, 2: 200_000}.get(len(word), _RARE) or word in _LONE_WORDS

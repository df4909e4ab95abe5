"""Remembers a result for each word. Comments differ, but they are made of the same few words."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_MOST_WORDS = 100_000
_LONGEST_WORD = 32


def by_word(work: Callable[[str], Result]) -> Callable[[str], Result]:
    """A remembered word costs one look-up and no Python call. Memory is bounded."""
    return _Memo(work).__getitem__


class _Memo(dict[str, Result]):
    def __init__(self, work: Callable[[str], Result]) -> None:
        self._work = work

    def __missing__(self, word: str) -> Result:
        result = self._work(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = result
        return result

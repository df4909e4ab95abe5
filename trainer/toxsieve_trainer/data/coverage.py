"""How much of a text a set of word vectors covers, before and after cleaning."""

from collections import Counter
from collections.abc import Callable, Container, Iterable

import msgspec

from toxsieve.errors import InputError
from toxsieve.text.words import look_up, split


class Coverage(msgspec.Struct, frozen=True):
    # The shares of the different words, and of all the words, that have a vector.
    vocabulary: float
    running_text: float
    commonest_misses: list[tuple[str, int]]


def measure_coverage(
    texts: Iterable[str], known: Container[str], misses: int
) -> dict[str, Coverage]:
    spaced: Counter[str] = Counter()
    for text in texts:
        spaced.update(text.split())
    # Cleaning never joins across a space, so each different piece is cleaned once.
    cleaned: Counter[str] = Counter()
    for piece, count in spaced.items():
        for word in split(piece, known):
            cleaned[word] += count
    if not cleaned:
        raise InputError("there are no words in the text")

    def coverage(counts: Counter[str], has_vector: Callable[[str], bool]) -> Coverage:
        missed = Counter({word: count for word, count in counts.items() if not has_vector(word)})
        return Coverage(
            1 - len(missed) / len(counts),
            1 - missed.total() / counts.total(),
            missed.most_common(misses),
        )

    return {
        "split_on_spaces": coverage(spaced, known.__contains__),
        "cleaned": coverage(cleaned, known.__contains__),
        "cleaned_and_looked_up": coverage(cleaned, lambda word: look_up(word, known) is not None),
    }

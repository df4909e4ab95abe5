"""Splitting text into words and finding each one's vector, led by what the vectors cover."""

from collections.abc import Container, Iterator

import regex
import snowballstemmer

_WORD_OR_SYMBOL = regex.compile(
    r"(?P<word>[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:'[\p{L}\p{M}\p{N}]+)*)|\S"
)
_CONTRACTION = regex.compile(r"(?i)(.+?)(n't|'(?:s|m|d|re|ve|ll))")
_DIGIT = regex.compile(r"\d")
_NUMBER = regex.compile(r"\d+")
_APOSTROPHES = str.maketrans("’‘`", "'''")
# No word is longer, and stemming takes time for each letter.
_LONGEST_STEMMED = 40


def split(text: str, known: Container[str]) -> list[str]:
    """Words, the two halves of contractions, and those symbols that have a vector."""
    words: list[str] = []
    for match in _WORD_OR_SYMBOL.finditer(text.translate(_APOSTROPHES)):
        word = match[0]
        if match.lastgroup is None:
            if word in known:
                words.append(word)
        elif "'" in word and (contraction := _CONTRACTION.fullmatch(word)):
            words += contraction.groups()
        else:
            words.append(word)
    return words


def look_up(word: str, known: Container[str]) -> str | None:
    """The first form of the word that has a vector."""
    return next((form for form in _forms(word) if form in known), None)


def _forms(word: str) -> Iterator[str]:
    yield word
    yield word.lower()
    yield word.capitalize()
    yield word.upper()
    if _DIGIT.search(word):
        yield _DIGIT.sub("#", word)
        yield _NUMBER.sub("number", word)
    if len(word) <= _LONGEST_STEMMED:
        # A stemmer keeps state while it works, so threads cannot share one.
        stem = snowballstemmer.stemmer("english").stemWord(word.lower())
        yield stem
        yield stem + "e"

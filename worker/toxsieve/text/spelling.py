"""Undoes disguised spelling. A guess stands only if it is an English word, so other text stays."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice, product

from toxsieve.text import english
from toxsieve.text.characters import latin_letters

_STANDS_FOR = {
    **{"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g"},
    **{"@": "ao", "$": "s", "!": "il", "|": "il", "+": "t", "€": "e", "¡": "i", "¢": "c"},
}
_MOST_GUESSES = 64

_WORD = re.compile(r"[@$|]*[^\W_](?:[\w@$!|+€¡¢*]*[^\W_])?\$*")
# Amounts, ordinals, model numbers and user names: 50s, 3rd, A55, Mountain5.
_CODE = re.compile(r"\$?\d+[a-zA-Z]{0,2}|(?:[A-Z]{1,2}|[A-Z][a-z]{3,})\d+")
# Accents are another language's spelling, which tokenisers read well as it is.
_ACCENTED = re.compile("[\x00-\u017f\u01a0-\u01b0\u0218-\u021b\u1ea0-\u1ef9]+")
_LONG_STRETCH = re.compile(r"([a-z])\1{3,}", re.I)
_STRETCH = re.compile(r"([a-z])\1{2,}", re.I)
_BROKEN = re.compile(r"(?<![\w/@.])[^\W_]+(?:[-._*~/\\,'^]{1,2}[^\W_]+)+")
_BREAK = re.compile(r"[\W_]+")
_HASHTAG = re.compile(r"(?<![\w&/])#([A-Za-z]{6,60})\b")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")

_LONE = r"[^\W_]|[@$!|]"
_SPACED = re.compile(
    rf"(?<![\w'’&])(?:{_LONE})(?:[-.*_,]? (?:[-.*_] )?(?:{_LONE})(?![\w'’])){{2,200}}"
)
# Finds what `_SPACED` might, several times faster, because it begins with a fixed character.
_MAYBE_SPACED = re.compile(r" \S[-.*_,]? \S(?!\w)")


def respell(token: str) -> str:
    """Takes one run of characters between spaces."""
    if english.counts()[token.lower()] or len(token) > 2_000 or "://" in token:
        return token
    token = _HASHTAG.sub(_split_hashtag, token)
    return _WORD.sub(lambda word: _undisguise(word[0]), _BROKEN.sub(_join_pieces, token))


def join_spaced_letters(text: str) -> str:
    """Takes text with single spaces."""
    return _SPACED.sub(_join_letters, text) if _MAYBE_SPACED.search(text) else text


def _undisguise(word: str) -> str:
    if english.counts()[word.lower()] or _CODE.fullmatch(word) or not re.search(r"[^\W\d]", word):
        return word
    latin = word if word.isascii() else latin_letters(word)
    if latin != word and _ACCENTED.fullmatch(word):
        return word
    if (found := _read(latin.lower())) is not None:
        return _in_case_of(latin, found)
    return _LONG_STRETCH.sub(r"\1\1", word) if len(set(word.lower())) > 2 else word


def _read(word: str) -> str | None:
    """The English word that this lower-case one stands for."""
    if len(word) < 3 or len(set(word)) < 2:
        return None
    if "*" in word:
        return _unmask(word)
    return english.commonest(filter(None, map(_unstretch, _readings(word))))


def _readings(word: str) -> Iterator[str]:
    choices = product(*(_STANDS_FOR.get(character, character) for character in word))
    return map("".join, islice(choices, _MOST_GUESSES))


def _unstretch(word: str) -> str | None:
    # The split has plain text and stretched letters by turns.
    parts = _STRETCH.split(word)
    choices = [(part * 2, part) if place % 2 else (part,) for place, part in enumerate(parts)]
    guesses = list(map("".join, islice(product(*choices), _MOST_GUESSES)))
    # Frequency alone would make every stretched "ass" an "as".
    if word.endswith("sss") and english.is_common(guesses[0]):
        return guesses[0]
    return english.commonest(guesses)


def _unmask(word: str) -> str | None:
    """Only where one word fits: the commonest fit for a masked word is the polite one."""
    if not 5 <= len(word) <= english.LONGEST_WORD or word.count("*") >= len(word) / 2:
        return None
    pattern = re.escape(next(_readings(word))).replace(r"\*", ".")
    fits = re.findall(f"(?m)^{pattern}$", _words_like().get((word[0], len(word)), ""))
    return fits[0] if len(fits) == 1 else None


@cache
def _words_like() -> dict[tuple[str, int], str]:
    """Words by first letter and length, one on each line."""
    groups = defaultdict(list)
    for word in filter(english.is_common, english.counts()):
        groups[word[0], len(word)].append(word)
    return {key: "\n".join(words) for key, words in groups.items()}


def _join_pieces(match: re.Match[str]) -> str:
    pieces = _BREAK.split(match[0])
    joined = "".join(pieces)
    if len(joined) == len(pieces) > 2:
        return _join_letters(match)
    # Contractions, compounds like "re-sign", and masked words are as their writers meant them.
    meant = (
        english.counts()[match[0].lower()]
        or len(joined) < (5 if "*" in match[0] else 4)
        or (len(pieces) == 2 and re.search("[-']", match[0]))
        or all(len(piece) > 1 and english.is_common(piece.lower()) for piece in pieces)
        or sum(map(str.isdigit, joined)) > len(joined) / 2
    )
    found = None if meant else _read(latin_letters(joined).lower())
    return match[0] if found is None else _in_case_of(joined, found)


def _join_letters(match: re.Match[str]) -> str:
    letters = latin_letters(re.sub(r"[^\w@$!|]|_", "", match[0]))
    lower, count = letters.lower(), sum(map(str.isalpha, letters))
    is_list = list(lower) == sorted(set(lower))
    is_initials = len(letters) == 3 and (count < 3 or ("." in match[0] and letters.isupper()))
    if is_list or is_initials or count <= len(letters) / 3 or not letters.isascii():
        return match[0]
    if (found := _read(lower)) is None and len(letters) > 3:
        words = english.segment(next(_readings(lower))) or []
        if words and len(lower) / len(words) >= 2.4:
            found = " ".join(words)
        elif count == len(letters) > 4:
            found = lower
    return match[0] if found is None else _in_case_of(letters, found)


def _split_hashtag(match: re.Match[str]) -> str:
    words = _HUMP.split(match[1])
    if len(words) == 1 and not english.counts()[match[1].lower()]:
        found = english.segment(match[1].lower())
        if found and len(match[1]) / len(found) >= 3:
            words = found
    return "#" + " ".join(words)


def _in_case_of(original: str, word: str) -> str:
    return (
        word.upper() if original.isupper() else word.capitalize() if original[0].isupper() else word
    )

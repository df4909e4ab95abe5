"""Undoes disguised spelling. A guess must be an English word, so other text stays as it is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, product

from toxsieve.text import english
from toxsieve.text.characters import latin_letters

_STANDS_FOR = {
    **{"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g"},
    **{"@": "ao", "$": "s", "!": "il", "|": "il", "+": "t", "€": "e", "¡": "i", "¢": "c"},
}
_MOST_GUESSES = 32
_LONGEST_GUESSED = 40
_LONGEST_TOKEN = 2_000
# A stretched "off" or "too" is not "of" or "to", though those are far commoner.
_DOUBLED_ENDING_BONUS = 100

_EDGE_SYMBOLS = "@$|!+"
_WORD = re.compile(r"[@$|!]{0,2}[^\W_](?:[\w@$!|+€¡¢*]*[^\W_])?(?:[@!]?[$+]{1,2})?")
# Amounts, ordinals and model numbers: 50s, 3rd, A55.
_CODE = re.compile(r"\$?\d+[a-zA-Z]{0,2}|[A-Z]{1,2}\d+")
_DIGITS_FOR_LETTERS = re.compile(
    r"(?=.{5,10}$)(?!.*\d(?:st|nd|rd|th)$)[A-Za-z][a-z]*[0134$]{1,2}[a-z]{2,}"
)
# Accents are another language's spelling, which tokenisers read well as it is.
_ACCENTED = re.compile("[\x00-\u017f\u01a0-\u01b0\u0218-\u021b\u1ea0-\u1ef9]+")
_STRETCH = re.compile(r"([a-z])\1{2,}")
_LONG_STRETCH = re.compile(r"([a-z])\1{3,}", re.I)
_BROKEN = re.compile(r"(?<![\w/@.])[^\W_]+(?:[-._*~/\\,'^]{1,2}[^\W_]+)+")
_BREAK = re.compile(r"[\W_]+")
_HASHTAG = re.compile(r"(?<![\w&/])#([A-Za-z]{6,60})\b")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")

_STRUNG = re.compile(r"(?<![^\W_])[^\W_]([\W_]{1,3})[^\W_](?:\1[^\W_]){1,200}(?![^\W_])")
_LONE, _MARK = r"(?:[^\W_]|[@$!|])", r"(?:_|[^\w\s@$!|&'’\"()=<>])"
_SPACED = re.compile(rf"(?<![\w'’&]){_LONE}(?:{_MARK}? (?:{_MARK} )?{_LONE}(?![\w'’])){{2,200}}")
# Finds what `_SPACED` might, several times faster, because it begins with a fixed character.
_MAYBE_SPACED = re.compile(r" \S[\W_]? \S(?!\w)")


def respell(token: str) -> str:
    """Takes one run of characters between spaces."""
    if (
        english.is_listed(token.lower().rstrip(".,?!"))
        or len(token) > _LONGEST_TOKEN
        or "://" in token
    ):
        return token
    token = _HASHTAG.sub(_split_hashtag, token)
    token = _STRUNG.sub(
        lambda found: _join_letters(found[0], found[0][:: len(found[1]) + 1]), token
    )
    return _WORD.sub(lambda word: _undisguise(word[0]), _BROKEN.sub(_join_pieces, token))


def join_spaced_letters(text: str) -> str:
    """Takes text with single spaces."""
    if not _MAYBE_SPACED.search(text):
        return text
    return _SPACED.sub(
        lambda found: _join_letters(found[0], "".join(re.findall(_LONE, found[0]))), text
    )


def _undisguise(word: str) -> str:
    stem = word.lower().rstrip("0123456789")
    is_numbered = len(stem) > 3 and english.is_common(stem)
    if english.is_listed(word.lower()) or is_numbered or _CODE.fullmatch(word):
        return word
    latin = word if word.isascii() else latin_letters(word)
    if not re.search("[A-Za-z]", latin) or (latin != word and _ACCENTED.fullmatch(word)):
        return word
    if (found := _read(latin.lower())) is not None:
        return _in_case_of(latin, found)
    if (bare := word.strip(_EDGE_SYMBOLS)) != word:
        return word if word[0] == "@" else word.replace(bare, _undisguise(bare))
    return _unlisted(word, latin)


def _unlisted(word: str, latin: str) -> str:
    """The list lacks much slang, so the plainest disguises are undone without it."""
    if latin.isascii() and sum(map(str.isascii, word)) > len(word) / 2:
        word = latin
    if _DIGITS_FOR_LETTERS.fullmatch(word):
        pieces = re.findall("[a-z]+", word.lower())
        if not all(len(piece) > 2 and english.is_common(piece) for piece in pieces):
            return next(_readings(word))
    return _LONG_STRETCH.sub(r"\1\1", word) if len(set(word.lower())) > 2 else word


def _read(word: str) -> str | None:
    """The English word that this lower-case one stands for."""
    word = _STRETCH.sub(r"\1\1\1", word)
    if not 3 <= len(word) <= _LONGEST_GUESSED or len(set(word)) < 2:
        return None
    if "*" in word:
        return _unmask(word)

    def likelihood(guess: str) -> int:
        return english.counts()[guess] * (_DOUBLED_ENDING_BONUS if guess[-2:-1] == guess[-1] else 1)

    guesses = islice(chain.from_iterable(map(_unstretched, _readings(word))), _MOST_GUESSES)
    return max(filter(english.is_common, guesses), key=likelihood, default=None)


def _readings(word: str) -> Iterator[str]:
    return map("".join, product(*(_STANDS_FOR.get(each, each) for each in word)))


def _unstretched(word: str) -> Iterator[str]:
    # The split has plain text and stretched letters by turns.
    parts = enumerate(_STRETCH.split(word))
    return map("".join, product(*((p, p * 2) if place % 2 else (p,) for place, p in parts)))


def _unmask(word: str) -> str | None:
    """Only where one word fits: the commonest fit for a masked word is the polite one."""
    if len(word) < 5 or word.count("*") >= len(word) / 2:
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
        return _join_letters(match[0], joined)
    are_words = all(len(piece) > 1 and english.is_common(piece.lower()) for piece in pieces)
    # Contractions, compounds like "re-sign", and masked words are as their writers meant them.
    meant = (
        english.is_listed(match[0].lower())
        or len(joined) < (5 if "*" in match[0] else 4)
        or (len(pieces) == 2 and re.search("[-']", match[0]))
        or (are_words and not re.search(r"[_*~^]", match[0]))
        or sum(map(str.isdigit, joined)) > len(joined) / 2
    )
    found = None if meant else _read(latin_letters(joined).lower())
    return match[0] if found is None else _in_case_of(joined, found)


def _join_letters(written: str, letters: str) -> str:
    letters = latin_letters(letters)
    lower, count = letters.lower(), sum(map(str.isalpha, letters))
    is_list = list(lower) == sorted(set(lower))
    is_initials = len(letters) == 3 and (count < 3 or ("." in written and letters.isupper()))
    if is_list or is_initials or count <= len(letters) / 3 or not letters.isascii():
        return written
    if (found := _read(lower)) is None and len(letters) > 3 and "," not in written:
        words = english.segment(next(_readings(lower))) or []
        if sum(len(word) for word in words if len(word) > 2) > len(lower) / 2:
            found = " ".join(words)
        elif count == len(letters) > 4:
            found = lower
    return written if found is None else _in_case_of(letters, found)


def _split_hashtag(match: re.Match[str]) -> str:
    words = _HUMP.split(match[1])
    if len(words) == 1 and not english.is_listed(match[1].lower()):
        found = english.segment(match[1].lower())
        if found and len(match[1]) / len(found) >= 3:
            words = found
    return "#" + " ".join(words)


def _in_case_of(original: str, word: str) -> str:
    if original.isupper():
        return word.upper()
    return word.capitalize() if original[0].isupper() else word

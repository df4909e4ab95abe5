"""Undoes Unicode's disguises: invisible characters, decorated letters and look-alikes."""

import unicodedata
from functools import cache

import regex
from anyascii import anyascii

from toxsieve.text import english

_INVISIBLE = regex.compile(
    r"[[\p{Cc}\p{Cs}\p{Cf}\p{Default_Ignorable_Code_Point}]--\s]+", flags=regex.VERSION1
)
# Marks that no letter has absorbed. Other scripts need theirs, but not these generic overlays.
_DECORATION = regex.compile(
    r"(?<=[\p{Latin}\p{Common}])\p{M}+|[\u0334-\u0338\u0488\u0489\u20d0-\u20ff]+"
)
# Normalising would run these into the word or number before them.
_SUFFIX = regex.compile("[™℠¼-¾⅐-⅞]")
# Normalising takes quadratic time for a pile of marks, and makes 18 letters of these ligatures.
_COSTLY = regex.compile(r"(?<=\p{M}{8})\p{M}+|[\ufdfa\ufdfb]")
# Boxed letters. Regional indicators are letters too, unless they are a pair, which is a flag.
_BOXED = regex.compile(r"[\U0001f150-\U0001f189]+|[\U0001f1e6-\U0001f1ff]{3,}")
_LATIN = regex.compile(r"\p{Latin}")
_FOREIGN_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", flags=regex.VERSION1)
_FOREIGN_WORD = regex.compile(r"\b[\p{L}--\p{Latin}]+\b", flags=regex.VERSION1)


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def plain_characters(text: str) -> str:
    # An acute accent is typed for an apostrophe, and Braille's empty cell passes for a space.
    text = _SUFFIX.sub(r" \g<0>", text).replace("´", "'").replace("\u2800", " ")
    text = unicodedata.normalize("NFKC", _COSTLY.sub("", visible(text)))
    if text.isascii():
        return text
    text = _BOXED.sub(lambda boxed: anyascii(boxed[0]), _DECORATION.sub("", text))
    # A word of look-alikes alone is a disguise among Latin letters, but not in Russian or Greek.
    if 0 < len(_FOREIGN_LETTER.findall(text)) <= len(_LATIN.findall(text)):
        return _FOREIGN_WORD.sub(_english_or_unchanged, text)
    return text


def latin_letters(word: str) -> str:
    """Each letter as the ASCII letter that it looks like. Words of one other script stay."""
    return "".join(map(_look_alike, word)) if _LATIN.search(word) else word


def _english_or_unchanged(word: regex.Match[str]) -> str:
    folded = "".join(map(_look_alike, word[0]))
    return folded if len(folded) > 2 and english.is_common(folded.lower()) else word[0]


@cache
def _look_alike(letter: str) -> str:
    from confusable_homoglyphs.confusables import confusables_data

    if letter.isascii() or not letter.isalpha():
        return letter
    if _LATIN.match(letter):
        return anyascii(letter) or letter
    # Lower case first, because the data takes every capital like "I" for an "l".
    for form in (letter.lower(), letter, letter.upper()):
        base = unicodedata.normalize("NFD", form)[0]
        for match in confusables_data.get(base, []):
            if _LATIN.match(match["c"]) and len(found := anyascii(match["c"])) == 1:
                return found.upper() if letter.isupper() else found.lower()
    return letter

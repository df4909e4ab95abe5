"""The clean-up that every comment gets before any tokeniser sees it."""

import unicodedata

import regex

# Snapshots record this: a model must be served the text that it was trained on.
VERSION = 1

_INVISIBLE = regex.compile(
    r"[[\p{Cc}\p{Cs}\p{Cf}\p{Default_Ignorable_Code_Point}]--\s]+", flags=regex.VERSION1
)


def prepare(text: str) -> str:
    """Folds compatibility forms, drops invisible characters and collapses white space."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return " ".join(text.split())

"""The clean-up that every comment gets before any tokeniser sees it."""

import re

from toxsieve.text.characters import plain_characters
from toxsieve.text.markup import without_markup
from toxsieve.text.memo import by_word
from toxsieve.text.spelling import join_spaced_letters, respell

# Snapshots record this: a model must be served the text that it was trained on.
VERSION = 1

_UNUSUAL_CHARACTER = re.compile(r"[^ -~\n\r\t‘’“”–—£€é]")
_respelled = by_word(respell)


def prepare(text: str) -> str:
    """Undoes markup, disguised characters and disguised spelling, and collapses white space."""
    text = without_markup(text)
    if _UNUSUAL_CHARACTER.search(text):
        text = plain_characters(text)
    return join_spaced_letters(" ".join(map(_respelled, text.split())))

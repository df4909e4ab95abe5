"""Which column holds the text, and which the id."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from toxsieve.errors import InputError

log = logging.getLogger(__name__)

# In order of preference.
TEXT_NAMES = (
    "comment_text",
    "question_text",
    "text",
    "body",
    "comment",
    "content",
    "message",
    "tweet_text",
    "tweet",
    "sentence",
)
ID_NAMES = ("id", "qid", "comment_id", "message_id", "tweet_id")
LABEL_NAMES = ("target", "toxic", "toxicity", "label")

_NAME = re.compile(r"(?=.{1,40}$)[^\W\d][\w.:-]*( [\w.:()-]+){0,2}")


def fold(name: str) -> str:
    return name.strip().casefold()


def fold_distinct(names: Iterable[str], place: str) -> list[str]:
    folded = [fold(name) for name in names]
    for name, count in Counter(folded).items():
        if name and count > 1:
            shown = f" {name}" if looks_like_names([name]) else ""
            raise InputError(f"{place}: {count} columns share the name{shown}; rename one")
    return folded


def looks_like_names(cells: Iterable[str]) -> bool:
    """Tells a header from a row of data, which messages must not quote."""
    return all(_NAME.fullmatch(cell) for cell in cells if cell)


def text_candidates(columns: Sequence[str], chosen: str | None) -> list[str]:
    return _matching(columns, [chosen] if chosen else TEXT_NAMES)


def pick_text_column(file: str, columns: Sequence[str], chosen: str | None) -> str:
    candidates = text_candidates(columns, chosen)
    if not (candidates or chosen) and len(columns) == 1 and not _matching(columns, ID_NAMES):
        log.warning("%s: taking %s, the only column, as the text", file, columns[0])
        return columns[0]
    if not candidates:
        raise _missing(file, columns, chosen or "of a known name for the text", "--text-column")
    if len(candidates) > 1:
        log.warning(
            "%s: taking the text from %s, not %s; --text-column picks another",
            file,
            candidates[0],
            " or ".join(candidates[1:]),
        )
    return candidates[0]


def pick_id_column(file: str, columns: Sequence[str], chosen: str | None) -> str:
    candidates = _matching(columns, [chosen] if chosen else ID_NAMES)
    if chosen and not candidates:
        raise _missing(file, columns, chosen, "--id-column")
    # JSON records may have no id at first and one later.
    return candidates[0] if candidates else ID_NAMES[0]


def _matching(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """`Comment Text` and `commentText` both match `comment_text`."""
    return [
        column
        for name in map(fold, names)
        for column in columns
        if column in (name, name.replace("_", " "), name.replace("_", ""))
    ]


def _missing(file: str, columns: Sequence[str], wanted: str, flag: str) -> InputError:
    names = ", ".join(name if looks_like_names([name]) else "(other)" for name in columns)
    return InputError(f"{file} has no column {wanted}; pick one with {flag} from: {names}")

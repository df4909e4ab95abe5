"""Finds the header of a CSV or TSV file below any title, and the separator that it uses."""

import csv
import logging
from dataclasses import dataclass
from itertools import chain

from toxsieve.errors import InputError
from toxsieve.tables.columns import ID_NAMES, LABEL_NAMES, fold, looks_like_names, text_candidates
from toxsieve.tables.source import Lines, Source

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
MAX_LINES_ABOVE_HEADER = 20
_MAX_HEADER_CHARACTERS = 100_000


@dataclass(frozen=True)
class Split:
    """A line cut at the separator that shows a text column, or else gives the most cells."""

    number: int
    separator: str
    cells: list[str]

    @property
    def names(self) -> list[str]:
        return [name for name in map(fold, self.cells) if name]


def split_line(number: int, line: str) -> Split:
    start = [line[:_MAX_HEADER_CHARACTERS]]
    splits = [
        Split(
            number, separator, next(csv.reader(start, delimiter=separator, skipinitialspace=True))
        )
        for separator in SEPARATORS
    ]
    named = [s for s in splits if len(s.cells) > 1 and text_candidates(s.names, None)]
    return max(named or splits, key=lambda split: len(split.cells))


def find_header(source: Source, lines: Lines, text_column: str | None) -> tuple[Split, Lines]:
    """Returns the header, and the lines from it on.

    It is the first line that names the text column and has only titles above it, else the first
    line with anything on it.
    """
    seen: list[tuple[int, str]] = []
    filled: list[Split] = []
    header = None
    for number, line in lines:
        seen.append((number, line))
        split = split_line(number, line)
        if not split.names:
            continue
        if text_candidates(split.names, text_column) and _are_titles(filled, split):
            if header and not _has_companion(split):
                break
            header = split
        # A lone `Text` may itself be a title, so the line after it gets its turn.
        if header and (header is not split or len(split.names) > 1):
            break
        filled.append(split)
        if len(filled) > MAX_LINES_ABOVE_HEADER:
            break
    if header is None:
        header = _first_as_header(source, filled)
    elif filled and filled[0] is not header:
        log.warning(
            "%s: taking this as the header, and what is above as a title", source.at(header.number)
        )
    return header, chain(seen[header.number - 1 :], lines)


def _has_companion(split: Split) -> bool:
    """Whether it names an id or a label beside the text, which a comment is unlikely to."""
    return not {*ID_NAMES, *LABEL_NAMES}.isdisjoint(split.names)


def _are_titles(above: list[Split], header: Split) -> bool:
    """Keeps a comment that reads `text` from passing for a header, and rows above for titles."""
    if not above or _has_companion(header):
        return True
    if any(name.isdigit() for name in header.names):
        return False
    widest = max(len(split.names) for split in above)
    has_gap = above[-1].number < header.number - 1
    return widest < len(header.names) or (has_gap and widest == len(header.names))


def _first_as_header(source: Source, filled: list[Split]) -> Split:
    if not filled:
        raise InputError(f"{source.name} is empty")
    names = filled[0].names
    # A lone phrase, or a lone word above wider names, could as well be a comment or a title.
    is_doubtful = len(names) == 1 and (
        " " in names[0]
        or any(len(below.names) > 1 and looks_like_names(below.names) for below in filled[1:2])
    )
    if is_doubtful or not looks_like_names(names):
        raise InputError(
            f"{source.at(filled[0].number)}: not a header that names the text column; add one, "
            "name the column with --text-column, or use --input-format lines for a text per line"
        )
    return filled[0]

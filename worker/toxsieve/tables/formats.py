"""Which format a file is in: its name says, or else its first line."""

import logging
import re
from itertools import chain
from pathlib import Path

from toxsieve.errors import InputError
from toxsieve.settings.tables import Format
from toxsieve.tables.columns import text_candidates
from toxsieve.tables.header import MAX_LINES_ABOVE_HEADER, split_line
from toxsieve.tables.source import Lines, Source

log = logging.getLogger(__name__)

_SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_ARCHIVES = (".zip", ".7z", ".tar", ".tgz", ".bz2", ".xz", ".zst")
_JSON_START = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|"|$))')


def format_from_name(path: str | Path) -> Format | None:
    return _SUFFIXES.get(_suffix(path))


def refuse_containers(path: str | Path) -> None:
    if _suffix(path) in _WORKBOOKS:
        raise InputError(f"{path} is a spreadsheet workbook; save the sheet as CSV in UTF-8")
    if _suffix(path) in _ARCHIVES:
        raise InputError(f"{path} is an archive; unpack it first, as only gzip is read directly")


def format_from_content(
    source: Source, lines: Lines, text_column: str | None
) -> tuple[Format, Lines]:
    """Returns the format, and all the lines again."""
    seen = []
    first = "\n"
    for number, first in lines:
        seen.append((number, first))
        if not first.isspace():
            break
    lines = chain(seen, lines)
    if _JSON_START.match(first):
        return "jsonl", lines
    names = _table_names(first)
    if text_column or text_candidates(names, None):
        return "csv", lines
    if names:
        log.warning("%s: reading a text per line; use --input-format csv for a table", source.name)
    return "lines", _stop_at_header(source, lines)


def _table_names(line: str) -> list[str]:
    """Empty for prose, which puts a space after its commas: "Comment, please" is no header."""
    names = split_line(0, line).names
    return names if len(names) > 1 and not re.search("[,;] ", line) else []


def _stop_at_header(source: Source, lines: Lines) -> Lines:
    """What began like a text per line may turn out to be a table under a title."""
    for number, line in lines:
        if number <= MAX_LINES_ABOVE_HEADER and text_candidates(_table_names(line), None):
            raise InputError(
                f"{source.at(number)}: looks like a table's header; "
                "say which it is with --input-format csv or --input-format lines"
            )
        yield number, line


def _suffix(path: str | Path) -> str:
    return Path(str(path).lower().removesuffix(".gz").removesuffix(".gzip")).suffix

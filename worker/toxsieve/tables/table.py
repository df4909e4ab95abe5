"""Opens a file of any format as a stream of rows."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from toxsieve.errors import InputError
from toxsieve.records import CommentId
from toxsieve.settings.tables import Format
from toxsieve.tables.columns import pick_id_column, pick_text_column
from toxsieve.tables.delimited import read_delimited
from toxsieve.tables.formats import format_from_content, format_from_name, refuse_containers
from toxsieve.tables.json_lines import read_json_lines
from toxsieve.tables.plain_text import read_plain_text
from toxsieve.tables.source import Records, Source, open_source


class Row(NamedTuple):
    """`line` is where the row starts in the file; in Parquet it is the row's number."""

    line: int
    id: CommentId | None
    text: str | None
    cells: Mapping[str, Any]

    def name(self, column: str) -> str | None:
        """A cell that names something, such as an author, whether as text or as a number."""
        cell = self.cells.get(column)
        return None if cell is None else str(cell).strip() or None


@dataclass(frozen=True)
class Table:
    """Can be iterated once. Column names are stripped and case-folded."""

    format: Format
    columns: list[str]
    text_column: str
    _id_column: str
    _records: Records
    _source: Source

    @property
    def name(self) -> str:
        return self._source.name

    def __iter__(self) -> Iterator[Row]:
        for line, cells in self._records:
            comment_id = self._scalar(line, cells, self._id_column)
            text = self._scalar(line, cells, self.text_column)
            if isinstance(comment_id, str) and not comment_id.strip():
                comment_id = None
            yield Row(line, comment_id, None if text is None else str(text), cells)

    def at(self, line: int) -> str:
        """The start of a message about one row."""
        return f"{self.name}, {'row' if self.format == 'parquet' else 'line'} {line}"

    def may_wait(self) -> bool:
        """Whether the input is a pipe with nothing in it now, so the next row may be slow."""
        return self._source.may_wait()

    def _scalar(self, line: int, cells: Mapping[str, Any], column: str) -> CommentId | None:
        cell = cells.get(column)
        if cell is None or isinstance(cell, str):
            return cell
        if isinstance(cell, bool | list | dict | bytes):
            kind = type(cell).__name__
            raise InputError(f"{self.at(line)}: {column} is of type {kind}, not text or a number")
        if isinstance(cell, float):
            # Data frames write NaN for a missing value.
            return cell if math.isfinite(cell) else None
        return cell if isinstance(cell, int) else str(cell)


@contextmanager
def open_table(
    path: str | Path,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    input_format: Format | None = None,
) -> Iterator[Table]:
    """`-` is standard input. Opening and iterating raise InputError for a fault in the file."""
    with _open_records(path, input_format, text_column) as (source, found, columns, records):
        text_column = pick_text_column(source.name, columns, text_column)
        id_column = pick_id_column(source.name, columns, id_column)
        yield Table(found, columns, text_column, id_column, records, source)


def read_columns(
    path: str | Path, *, text_column: str | None = None, input_format: Format | None = None
) -> list[str]:
    """Works where no column is known as the text. `text_column` helps find a header's line."""
    with _open_records(path, input_format, text_column) as (_, _, columns, _):
        return columns


@contextmanager
def _open_records(
    path: str | Path, input_format: Format | None, text_column: str | None
) -> Iterator[tuple[Source, Format, list[str], Records]]:
    refuse_containers(path)
    with open_source(path) as source:
        lines = source.lines()
        found = input_format or format_from_name(path)
        if found is None:
            found, lines = format_from_content(source, lines, text_column)
        match found:
            case "csv" | "tsv":
                columns, records = read_delimited(source, lines, text_column)
            case "jsonl":
                columns, records = read_json_lines(source, lines, text_column)
            case "parquet":
                from toxsieve.tables.parquet import read_parquet

                columns, records = read_parquet(source)
            case "lines":
                columns, records = read_plain_text(lines)
        yield source, found, columns, records

"""Opens a file as a stream of rows."""

import csv
import gzip
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from toxsieve.errors import InputError
from toxsieve.records import CommentId

TEXT_COLUMNS = ("comment_text", "question_text", "text", "comment", "body")
ID_COLUMNS = ("id", "qid")


class Row(NamedTuple):
    line: int
    id: CommentId | None
    text: str | None
    cells: Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    text_column: str
    rows: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return self.rows


def read_columns(path: str | Path) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        return [name.strip().casefold() for name in next(csv.reader(file))]


@contextmanager
def open_table(
    path: str | Path, *, text_column: str | None = None, id_column: str | None = None
) -> Iterator[Table]:
    csv.field_size_limit(1 << 24)
    with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True)
        columns = [name.strip().casefold() for name in next(reader)]
        texts = [text_column.casefold()] if text_column else TEXT_COLUMNS
        text = next((name for name in texts if name in columns), None)
        if text is None:
            raise InputError(f"{path} has no text column")
        ids = [id_column.casefold()] if id_column else ID_COLUMNS
        id_name = next((name for name in ids if name in columns), "")

        def rows() -> Iterator[Row]:
            for record in reader:
                cells = dict(zip(columns, record, strict=True))
                yield Row(reader.line_num, cells.get(id_name), cells[text], cells)

        yield Table(str(path), columns, text, rows())

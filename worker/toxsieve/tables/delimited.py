"""CSV and TSV."""

import csv
import logging
from collections.abc import Iterator
from itertools import chain

from toxsieve.errors import InputError
from toxsieve.tables.columns import fold_distinct
from toxsieve.tables.header import Split, find_header
from toxsieve.tables.source import MAX_LINE_CHARACTERS, Lines, Records, Source

log = logging.getLogger(__name__)

_Cells = Iterator[tuple[int, list[str]]]
# The csv module needs some separator, and no decoded text holds a lone surrogate.
_NO_SEPARATOR = "\ud800"


def read_delimited(
    source: Source, lines: Lines, text_column: str | None
) -> tuple[list[str], Records]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    header, lines = find_header(source, lines, text_column)
    rows = _parse(source, lines, header)
    number, cells = next(rows)
    names = fold_distinct(cells, source.at(number))
    return [name for name in names if name], _name_cells(source, rows, names)


def _parse(source: Source, lines: Lines, header: Split) -> _Cells:
    """Yields each row's cells with the line that it starts on."""
    number, first = next(lines)
    width = len(header.cells)
    # A spreadsheet that separates by semicolons leaves the commas in a lone column unquoted.
    separator = header.separator if width > 1 else _NO_SEPARATOR
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for _, line in chain([(number, first)], lines):
            taken.append(line)
            yield line

    reader = csv.reader(
        feed(), delimiter=separator, skipinitialspace=f"{separator} " in first, strict=True
    )
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        # Many programs write TSV with no quoting, so a text may start with a quote of its own.
        if (
            separator == "\t"
            and (cells is None or len(taken) > 1)
            and all(line.count("\t") == width - 1 for line in taken)
        ):
            if cells is not None:
                log.warning(
                    "%s: taking a quote as text: each line is a full row", source.at(number)
                )
            yield from enumerate((line.rstrip("\n").split("\t") for line in taken), number)
        elif cells is None:
            raise InputError(
                f"{source.at(number)}: a quoted cell does not end at a closing quote; "
                "close it, and double any quote inside it"
            )
        # In a lone column, `""` is an empty comment and not an empty row.
        elif any(map(str.strip, cells)) or (width == 1 and '"' in taken[0]):
            yield number, cells
        number += len(taken)
        taken.clear()


def _name_cells(source: Source, rows: _Cells, names: list[str]) -> Records:
    width = len(names)
    named_width = max(index for index, name in enumerate(names, 1) if name)
    usual_width = None
    for number, cells in rows:
        # Some exports end every row, or only the header, with a separator.
        usual_width = usual_width or max(len(cells), named_width)
        if len(cells) != width and (
            len(cells) != usual_width or any(map(str.strip, cells[width:]))
        ):
            raise InputError(
                f"{source.at(number)}: the header has {width} cells and this row {len(cells)}; "
                "quote any cell that holds a separator or a line break"
            )
        record = dict(zip(names, cells, strict=False))
        record.pop("", None)
        yield number, record

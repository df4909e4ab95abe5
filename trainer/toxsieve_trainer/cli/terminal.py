"""Prints results as JSON, or as tables whose cells stay text."""

import sys
from collections.abc import Iterable, Sequence

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from toxsieve.text.characters import visible

_PIPED_WIDTH = 240


def print_json(result: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(result)) + b"\n")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        # A terminal would obey control characters.
        table.add_row(*(Text(" ".join(visible(cell).split())) for cell in row))
    print(title)
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)

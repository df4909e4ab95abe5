"""Reads labelled and unlabelled files into memory, a chunk at a time."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from toxsieve.errors import InputError
from toxsieve.records import MAX_TEXT_CHARACTERS, SUBTYPES
from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve.tables import Row, Table, open_table, parse_label, read_columns
from toxsieve.tables.spreadsheet import unescape
from toxsieve.text.prepare import prepare
from toxsieve_trainer.data.examples import CUT, Examples, Floats, draw_lots
from toxsieve_trainer.data.layout import Layout, find_layout, find_source
from toxsieve_trainer.recipe import Source, Stratum

log = logging.getLogger(__name__)

_CHUNK_ROWS = 5_000
# Marks a file that `trainer review` wrote, whose cells are escaped for spreadsheets.
REVIEW_COLUMN = "review_score"


@dataclass(frozen=True)
class Loader:
    columns: ColumnSettings
    labels: LabelSettings
    sources: Sequence[Source] = ()
    admits: Callable[[Row], bool] = lambda _: True

    def labelled(self, paths: Iterable[Path]) -> Examples:
        return Examples.join([self._labelled(path) for path in paths])

    def texts(self, paths: Iterable[Path]) -> Iterator[str]:
        """Prepared texts, whatever other columns there are."""
        return filter(None, (usable_text(row.text) for row in self.rows(paths)))

    def rows(self, paths: Iterable[Path]) -> Iterator[Row]:
        for path in paths:
            with self._open(path, self._source(path)) as table:
                yield from filter(self.admits, _rows(table))

    def _source(self, path: Path) -> Source | None:
        return find_source(path, self.sources, self.columns.input_format)

    def _open(self, path: Path, source: Source | None) -> AbstractContextManager[Table]:
        # The flags that a stream's file needs do not fit the review file made from it.
        if path.suffix.lower() == ".csv" and self._is_review(path):
            return open_table(path)
        return open_table(
            path,
            text_column=self.columns.text_column or (source.text if source else None),
            id_column=self.columns.id_column,
            input_format=self.columns.input_format,
        )

    def _is_review(self, path: Path) -> bool:
        with suppress(InputError):  # Opening it with the flags will say what is wrong.
            return path.is_file() and REVIEW_COLUMN in read_columns(path)
        return False

    def _labelled(self, path: Path) -> Examples:
        parts, read = [], 0
        source = self._source(path)
        with self._open(path, source) as table:
            labels = LabelSettings() if REVIEW_COLUMN in table.columns else self.labels
            layout = find_layout(path, table.columns, source, labels)
            rows = _rows(table)
            while chunk := list(islice(rows, _CHUNK_ROWS)):
                admitted = list(filter(self.admits, chunk))
                parts.append(_examples(table, admitted, layout, source))
                read += len(admitted)
        used = sum(map(len, parts))
        if parts and not read:
            return parts[0]
        if not used:
            raise InputError(f"{path} has no row with both a text and a label")
        examples = Examples.join(parts)
        skipped = f"; {read - used:,} more lack a label or a usable text" if read > used else ""
        toxic = f"{examples.toxic.mean():.1%} toxic" if layout.label else "for teachers to label"
        log.info(f"{path.name}: {used:,} rows, {toxic}{skipped}")
        return examples


def examples_from(
    texts: Sequence[str], targets: Floats, strata: Sequence[Stratum], *, representative: bool
) -> Examples:
    def column(name: str) -> Floats:
        return np.array([getattr(stratum, name) for stratum in strata], np.float32)

    return Examples(
        texts=np.array(texts, object),
        lots=draw_lots(texts),
        targets=targets,
        keep=column("keep"),
        weight=column("weight"),
        shift=column("shift"),
        validation_share=column("validation_share"),
        natural_rate=column("natural_rate"),
        representative=~np.isnan(column("natural_rate")) | representative,
        identities={},
    )


def for_teachers(texts: Sequence[str]) -> Examples:
    targets = np.full((len(texts), 1 + len(SUBTYPES)), np.nan, np.float32)
    return examples_from(texts, targets, [Stratum()] * len(texts), representative=False)


def _examples(table: Table, rows: list[Row], layout: Layout, source: Source | None) -> Examples:
    def column(name: str | None, words: Mapping[str, float] = {}) -> Floats:
        if name is None:
            return np.full(len(rows), np.nan, np.float32)
        return np.array([_label(table, row, name, words) for row in rows], np.float32)

    toxicity = column(layout.label, source.label_words if source else {})
    implied = source.toxic_means if source else []
    subtypes = [
        toxicity if name in implied else column(layout.subtypes.get(name)) for name in SUBTYPES
    ]
    texts = [usable_text(row.text) for row in rows]
    examples = examples_from(
        texts,
        np.column_stack([toxicity, *subtypes]),
        [_stratum(row, source) for row in rows] if source else [Stratum()] * len(rows),
        representative=source is None,
    )
    examples.identities.update({name: column(name) >= CUT for name in layout.identities})
    wanted = examples.labelled | (layout.label is None)
    return examples.select(wanted & np.array([bool(text) for text in texts], bool))


def _rows(table: Table) -> Iterator[Row]:
    rows = iter(tqdm(table, f"reading {table.name}", unit=" rows", delay=3, mininterval=2))
    return map(_unescaped, rows) if REVIEW_COLUMN in table.columns else rows


def _unescaped(row: Row) -> Row:
    def plain(cell: Any) -> Any:
        return unescape(cell) if isinstance(cell, str) else cell

    cells = {name: plain(cell) for name, cell in row.cells.items()}
    return Row(row.line, plain(row.id), plain(row.text), cells)


def usable_text(text: str | None) -> str:
    """Empty for what serving would not score."""
    return prepare(text) if text and len(text) <= MAX_TEXT_CHARACTERS else ""


def _stratum(row: Row, source: Source) -> Stratum:
    name = row.cells.get(source.stratum_column.casefold()) if source.stratum_column else None
    return source.strata.get(str(name).strip().casefold(), source.rest)


def _label(table: Table, row: Row, column: str, words: Mapping[str, float]) -> float:
    try:
        label = parse_label(row.cells.get(column), words)
    except ValueError as error:
        raise InputError(f"{table.at(row.line)}, column {column}: {error}") from None
    return math.nan if label is None else label

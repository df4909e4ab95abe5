"""Verdicts as JSON Lines, or as a flat table with a column for each score."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

import msgspec

from toxsieve.records import Verdict
from toxsieve.settings.tables import Format
from toxsieve.tables.spreadsheet import escape

_ROW_GROUP_ROWS = 20_000


def write_verdicts(
    verdicts: Iterable[Verdict],
    stream: BinaryIO,
    output_format: Format,
    labels: Sequence[str],
    explain: bool = False,
) -> None:
    columns = ["id", "flagged", "action", "reason", *labels, "stage", "model", "policy"]
    rows = ({**verdict, **(verdict["scores"] or {})} for verdict in verdicts)
    if explain:
        columns.append("sentences")
        rows = (
            r | {"sentences": msgspec.json.encode(r.get("sentences", [])).decode()} for r in rows
        )
    match output_format:
        case "csv" | "tsv":
            _write_delimited(rows, stream, columns, "," if output_format == "csv" else "\t")
        case "parquet":
            _write_parquet(rows, stream, columns, labels)
        case _:
            for verdict in verdicts:
                stream.write(msgspec.json.encode(verdict) + b"\n")


def _write_delimited(
    rows: Iterator[dict[str, Any]], stream: BinaryIO, columns: list[str], separator: str
) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=separator)
    writer.writerow(columns)
    for row in rows:
        row["flagged"] = "true" if row["flagged"] else "false"
        # The id is the only cell that comes from the input.
        if isinstance(row["id"], str):
            row["id"] = escape(row["id"])
        writer.writerow(map(row.get, columns))


def _write_parquet(
    rows: Iterator[dict[str, Any]], stream: BinaryIO, columns: list[str], labels: Sequence[str]
) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {"flagged": "bool", **dict.fromkeys(labels, "float64")}
    schema = pyarrow.schema([(name, types.get(name, "string")) for name in columns])
    # A column has one type, and one file's ids may be numbers and text.
    rows = (row | {"id": str(row["id"])} for row in rows)
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP_ROWS)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))

"""JSON Lines: an object on each line."""

import json
import re
from itertools import chain
from typing import Any

from toxsieve.errors import InputError
from toxsieve.tables.columns import fold, fold_distinct, text_candidates
from toxsieve.tables.source import Lines, Records, Source

RECORDS_READ_FOR_COLUMNS = 1000
# Half an emoji, as a site leaves when it cuts a text short. It cannot be encoded again.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_ADVICE = "JSON Lines has one whole object on each line"


def read_json_lines(
    source: Source, lines: Lines, text_column: str | None
) -> tuple[list[str], Records]:
    """The columns are the keys of the first records, since a record may leave some out."""
    records = _parse(source, lines)
    first = []
    columns: dict[str, None] = {}
    for number, cells in records:
        first.append((number, cells))
        columns.update(dict.fromkeys(cells))
        # A pipe may be slow, and its first verdict should not wait for more records.
        if len(first) == RECORDS_READ_FOR_COLUMNS or (
            source.is_pipe and text_candidates(list(columns), text_column)
        ):
            break
    if not first:
        raise InputError(f"{source.name} is empty")
    return list(columns), chain(first, records)


def _parse(source: Source, lines: Lines) -> Records:
    for number, line in lines:
        if line.isspace():
            continue
        place = source.at(number)
        if line.lstrip().startswith("["):
            raise InputError(f"{place}: a JSON array; turn it into JSON Lines with `jq -c '.[]'`")
        try:
            record = json.loads(line)
            if not isinstance(record, dict):
                raise InputError(f"{place}: not a JSON object. {_ADVICE}")
            cells = _flatten(record, place)
        except RecursionError:
            raise InputError(f"{place}: the JSON is nested too deeply") from None
        except ValueError as error:
            # The position in json's own message counts lines within this one record.
            cause = str(error).partition(": line ")[0].removesuffix(" at")
            raise InputError(f"{place}: not valid JSON ({cause}). {_ADVICE}") from None
        yield number, cells


def _flatten(record: dict[str, Any], place: str) -> dict[str, Any]:
    """A nested value is also a cell of its own, under a dotted name."""
    cells = {fold(key): value for key, value in record.items()}
    if len(cells) < len(record):
        fold_distinct(record, place)
    for name, value in list(cells.items()):
        if isinstance(value, dict):
            cells.update((f"{name}.{key}", cell) for key, cell in _flatten(value, place).items())
        elif isinstance(value, str) and not value.isascii():
            cells[name] = _LONE_SURROGATE.sub("\ufffd", value)
    return cells

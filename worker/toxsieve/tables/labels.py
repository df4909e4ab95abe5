"""A label as people write it, to a number from 0 to 1."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from types import MappingProxyType

_WORDS = {"0": 0.0, "1": 1.0, "false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_UNSCORED = -1  # In the test labels of Jigsaw 2018.


def parse_label(cell: object, words: Mapping[str, float] = MappingProxyType({})) -> float | None:
    """Returns None for an unknown label. `words` adds spellings, in case-folded form.

    Raises ValueError with the cause, to which the caller adds the file and the row.
    """
    if isinstance(cell, str):
        spelling = cell.strip().casefold()
        if not spelling:
            return None
        if (known := words.get(spelling, _WORDS.get(spelling))) is not None:
            return known
        if not _NUMBER.fullmatch(spelling):
            # The cell may be a comment in the wrong column, so it is not quoted.
            spellings = ", ".join(["true", "false", "yes", "no", *words])
            raise ValueError(f"the label is neither a number from 0 to 1 nor one of {spellings}")
        cell = float(spelling.replace(",", "."))
    if cell is None or cell == _UNSCORED or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if not isinstance(cell, int | float | Decimal):
        raise ValueError(f"the label is a {type(cell).__name__}, not a number from 0 to 1")
    if not 0 <= cell <= 1:
        raise ValueError(f"the label {cell} is outside the range 0 to 1")
    return float(cell)

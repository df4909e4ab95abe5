"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

# Also after a separator, since a spreadsheet may split at another one than the file's.
_START, _FORMULA = r"(^|[,;\t\r\n])", r"(?='*[\s\"]*[=+\-@])"


def escape(cell: str) -> str:
    return re.sub(_START + _FORMULA, r"\1'", cell)


def unescape(cell: str) -> str:
    return re.sub(f"{_START}'{_FORMULA}", r"\1", cell)

"""A text on each line."""

from toxsieve.tables.source import Lines, Records


def read_plain_text(lines: Lines) -> tuple[list[str], Records]:
    return ["text"], _records(lines)


def _records(lines: Lines) -> Records:
    """A blank line is a row unless only blanks follow it, so that rows are numbered as lines."""
    last = 0
    for number, line in lines:
        if not line.isspace():
            yield from ((blank, {"text": ""}) for blank in range(last + 1, number))
            yield number, {"text": line.rstrip("\n")}
            last = number

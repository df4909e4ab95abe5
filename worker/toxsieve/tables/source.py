"""A file or standard input, plain or gzip, as numbered lines."""

import gzip
import io
import select
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toxsieve.errors import InputError

STDIN = "-"
# Far above the longest text that is scored. It bounds the memory that a damaged file can take.
MAX_LINE_CHARACTERS = 16_000_000
READ_ERRORS = (OSError, EOFError, zlib.error)

Lines = Iterator[tuple[int, str]]
Records = Iterator[tuple[int, dict[str, Any]]]


@dataclass(frozen=True)
class Source:
    name: str
    stream: io.BufferedReader | gzip.GzipFile
    is_pipe: bool

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def may_wait(self) -> bool:
        return self.is_pipe and not select.select([self.stream], [], [], 0)[0]

    def lines(self) -> Lines:
        """Every kind of line end reads as a line feed, inside quotes too."""
        number = 0
        try:
            with io.TextIOWrapper(self.stream, encoding="utf-8-sig") as text:
                while line := text.readline(MAX_LINE_CHARACTERS + 1):
                    number += 1
                    if len(line) > MAX_LINE_CHARACTERS:
                        raise InputError(
                            f"{self.at(number)}: over {MAX_LINE_CHARACTERS:,} characters long"
                        )
                    yield number, line
        except UnicodeDecodeError as error:
            # Decoding runs a block ahead of the last line handed out.
            number += error.object.count(b"\n", 0, error.start)
            raise InputError(f"{self.at(number + 1)}: not UTF-8 text; save it as UTF-8") from None
        except READ_ERRORS as error:
            raise InputError(f"{self.at(number + 1)}: damaged or cut short: {error}") from None


@contextmanager
def open_source(path: str | Path) -> Iterator[Source]:
    is_stdin = str(path) == STDIN
    name = "standard input" if is_stdin else str(path)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(0 if is_stdin else path, "rb", closefd=not is_stdin))
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        is_gzip = file.peek(2).startswith(b"\x1f\x8b")
        stream = stack.enter_context(gzip.GzipFile(fileobj=file)) if is_gzip else file
        yield Source(name, stream, is_pipe=not file.seekable())

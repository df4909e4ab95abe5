"""Where verdicts go: standard output, or a file that appears only once it is whole."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, cast

from toxsieve.errors import SettingsError
from toxsieve.settings.tables import Format
from toxsieve.tables import STDIN, format_from_name


def refuse_input_as_output(file: str, output: Path) -> None:
    with suppress(FileNotFoundError):
        read = os.fstat(sys.stdin.fileno()) if file == STDIN else Path(file).stat()
        if os.path.samestat(read, output.stat()):
            raise SettingsError(f"--output {output} is the input; verdicts would replace the text")


@contextmanager
def open_output(path: Path | None) -> Iterator[tuple[BinaryIO, Format]]:
    if path is None:
        yield sys.stdout.buffer, "jsonl"
        return
    output_format = format_from_name(path)
    if output_format is None:
        raise SettingsError(f"--output {path} must end in .jsonl, .csv, .tsv or .parquet")
    is_gzip = path.suffix.lower() == ".gz"
    with (
        _replace_on_success(path) as file,
        gzip.GzipFile(path.name, "wb", fileobj=file) if is_gzip else nullcontext(file) as stream,
    ):
        yield cast(BinaryIO, stream), output_format


@contextmanager
def _replace_on_success(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise SettingsError(f"--output {path} is not a regular file")
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        file = partial.open("wb")
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)

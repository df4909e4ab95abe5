"""Reads word vectors: GloVe text, and word2vec text or binary, plain or gzipped."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from toxsieve.errors import InputError
from toxsieve_trainer.data.examples import Floats

# Parsing numbers is the slow part, and most words' vectors are never wanted.
Entry = tuple[str, Callable[[], Floats]]


def read_vectors(path: Path) -> Iterator[Entry]:
    """Each word in the file's order, with a function that gives its vector."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            entries = _binary(path, file) if ".bin" in path.suffixes else _text(path, file)
            yield from tqdm(entries, f"reading {path.name}", unit=" words", delay=3, mininterval=2)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read the vectors in {path}: {error}") from None


def _text(path: Path, file: BufferedIOBase) -> Iterator[Entry]:
    # Published files have the odd word that is not UTF-8, which no comment can match anyway.
    decoded = (line.decode("utf-8-sig", "replace").rstrip(" \r\n") for line in file)
    lines: Iterator[tuple[int, str]] = ((n, line) for n, line in enumerate(decoded, 1) if line)
    first = next(lines, (1, ""))
    if header := _header(first[1]):
        promised, width = header
    else:
        promised, width, lines = None, len(first[1].split()) - 1, chain([first], lines)
    if width < 2:
        raise InputError(f"{path} is not a GloVe or word2vec text file")
    found = 0
    for number, line in lines:
        found += 1
        spaces = line.count(" ")
        if spaces < width:
            raise InputError(
                f"{path}, line {number}: expected a word and {width} numbers "
                "(a binary file's name ends in .bin)"
            )
        # Some of GloVe's words have spaces in them.
        *word, numbers = line.split(" ", spaces - width + 1)
        yield " ".join(word), _parser(path, number, numbers)
    if promised is not None and found < promised:
        raise InputError(f"{path} is cut short: it has {found} of its {promised} words")


def _binary(path: Path, file: BufferedIOBase) -> Iterator[Entry]:
    if not (header := _header(file.readline(100).decode("latin-1"))):
        raise InputError(f"{path} is not a word2vec binary file: it starts without its sizes")
    promised, width = header
    for found in range(promised):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        numbers = file.read(4 * width)
        if len(numbers) < 4 * width:
            raise InputError(f"{path} is cut short: it has {found} of its {promised} words")
        # The original tool cuts long words in the middle of a character.
        yield word.decode(errors="replace").lstrip("\n"), np.frombuffer(numbers, "<f4").copy


def _header(line: str) -> tuple[int, int] | None:
    match line.split():
        case [count, width] if count.isdecimal() and width.isdecimal():
            return int(count), int(width)
    return None


def _parser(path: Path, line: int, numbers: str) -> Callable[[], Floats]:
    def parse() -> Floats:
        try:
            return np.asarray_chkfinite(numbers.split(" "), np.float32)
        except ValueError:
            raise InputError(
                f"{path}, line {line}: a vector holds something not a number"
            ) from None

    return parse

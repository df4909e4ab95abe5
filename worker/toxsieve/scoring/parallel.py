"""Spreads a long run of comments over the cores, in order and in flat memory."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNK_COMMENTS = 512
_CHUNK_CHARACTERS = 250_000


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """A container sees all of its host's cores, though its quota may pay for only a few."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with suppress(OSError, ValueError):  # No such file, or a quota of "max".
        quota, period = map(int, quota_file.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def in_parallel(
    work: Callable[[list[Item]], Result],
    items: Iterable[Item],
    length: Callable[[Item], int],
    threads: int,
) -> Iterator[Result]:
    """The work's result for each chunk of the items. `length` gives an item's characters."""
    chunks = _chunks(items, length)
    first_two = list(islice(chunks, 2))
    if len(first_two) < 2:  # Starting threads would cost a short call more than it saves.
        yield from map(work, first_two)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for chunk in chain(first_two, chunks):
            pending.append(pool.submit(work, chunk))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def _chunks(items: Iterable[Item], length: Callable[[Item], int]) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += length(item)
        if len(chunk) == _CHUNK_COMMENTS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk

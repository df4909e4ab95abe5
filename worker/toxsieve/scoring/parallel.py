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

from toxsieve.errors import InputError
from toxsieve.records import CommentId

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
    work: Callable[[list[str], list[CommentId]], Result],
    comments: Iterable[tuple[CommentId, str]],
) -> Iterator[Result]:
    """The result of `work(texts, ids)` for each chunk of the comments."""
    chunks = _chunks(comments)
    first_two = list(islice(chunks, 2))
    if len(first_two) < 2:  # Starting threads would cost a short call more than it saves.
        yield from (work(*chunk) for chunk in first_two)
        return
    threads = usable_cores()
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for chunk in chain(first_two, chunks):
            pending.append(pool.submit(work, *chunk))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def _chunks(
    comments: Iterable[tuple[CommentId, str]],
) -> Iterator[tuple[list[str], list[CommentId]]]:
    texts: list[str] = []
    ids: list[CommentId] = []
    characters = 0
    for comment_id, text in comments:
        if not isinstance(text, str):
            raise InputError(f"the text of comment {comment_id} is {type(text).__name__}, not str")
        texts.append(text)
        ids.append(comment_id)
        characters += len(text)
        if len(texts) == _CHUNK_COMMENTS or characters >= _CHUNK_CHARACTERS:
            yield texts, ids
            texts, ids, characters = [], [], 0
    if texts:
        yield texts, ids

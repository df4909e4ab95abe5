"""The path of a file through the moderator."""

import sys
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from toxsieve.files.output import open_output
from toxsieve.files.writers import write_verdicts
from toxsieve.records import CommentId, Verdict
from toxsieve.scoring import Moderator
from toxsieve.tables import Table

_Comment = tuple[CommentId, str, str | None]
_QUIET_SECONDS = 2


def score_file(
    moderator: Moderator, table: Table, output: Path | None = None, *, explain: bool = False
) -> None:
    """Writes a verdict for each row to `output`, or as JSON Lines to standard output."""
    comments = (
        (number if row.id is None else row.id, row.text or "", row.name("community"))
        for number, row in enumerate(table, 1)
    )
    # A counter would garble verdicts on the same terminal; None shows it on a terminal only.
    hide_progress = True if output is None and sys.stdout.isatty() else None
    with (
        open_output(output) as (stream, output_format),
        tqdm(
            _score_in_bursts(moderator, comments, table, explain),
            desc=table.name,
            unit=" rows",
            delay=_QUIET_SECONDS,
            disable=hide_progress,
        ) as verdicts,
    ):
        write_verdicts(verdicts, stream, output_format, moderator.labels, explain)


def _score_in_bursts(
    moderator: Moderator, comments: Iterator[_Comment], table: Table, explain: bool
) -> Iterator[Verdict]:
    """Whenever a pipe runs dry, what has come so far is scored without waiting for a full chunk."""

    def burst(first: _Comment) -> Iterator[_Comment]:
        yield first
        while not table.may_wait() and (comment := next(comments, None)):
            yield comment

    for first in comments:
        yield from moderator.stream(burst(first), explain=explain)
        sys.stdout.flush()

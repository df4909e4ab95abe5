"""Stops a wrong setting or a bad deploy from sending a whole topic to the dead letters."""

from collections import Counter, deque
from collections.abc import Sequence

from toxsieve.errors import InputError
from toxsieve.stream.unreadable import Cause, advice

WINDOW_RECORDS = 1000
FEWEST_DEAD_LETTERS = 100


class FloodGuard:
    def __init__(self, max_share: float) -> None:
        self._max_share = max_share
        # Each recent record's cause, or None if it had a verdict.
        self._recent: deque[Cause | None] = deque(maxlen=WINDOW_RECORDS)

    def admit(self, verdicts: int, causes: Sequence[Cause]) -> None:
        """Raises InputError if this batch must not be published."""
        # A batch larger than the window must be judged whole.
        batch = [*causes, *[None] * verdicts]
        self._recent.extend(batch)
        if not causes:
            return
        window = max(batch, self._recent, key=len)
        dead = Counter(filter(None, window))
        if dead.total() >= FEWEST_DEAD_LETTERS and dead.total() > self._max_share * len(window):
            ((cause, _),) = dead.most_common(1)
            raise InputError(
                f"stopping, because {dead.total()} of the last {len(window)} records cannot be "
                f"judged, mostly for {cause}: {advice(cause)}; or, to pass over them, "
                "run with --max-dead-letter-share 1"
            )

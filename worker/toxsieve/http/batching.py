"""Lets concurrent requests share micro-batches, and refuses work past a bounded queue."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from toxsieve.records import CommentId, Verdict
from toxsieve.scoring import Moderator
from toxsieve.scoring.metrics import count_verdicts

# What a comment costs beside its text, in characters.
_OVERHEAD = 100
_BATCH_COST = 40_000
# About three seconds of one core's work.
_QUEUE_COST_PER_CORE = 2_000_000


class Overloaded(Exception):
    """The caller should try again later."""


@dataclass
class Job:
    texts: list[str]
    ids: list[CommentId]
    communities: list[str | None]
    explain: bool
    # The moderator too, because a swap may come before the caller reads its base rate.
    done: "asyncio.Future[tuple[list[Verdict], Moderator]]" = field(default_factory=asyncio.Future)

    @property
    def cost(self) -> int:
        return (sum(map(len, self.texts)) + _OVERHEAD * len(self.texts)) * (1 + self.explain)


class Batcher:
    """No request waits for company: a batch is whatever arrived while the cores were busy."""

    def __init__(self, moderator: Callable[[], Moderator]) -> None:
        self.moderator = moderator
        self._idle_cores = moderator().threads
        self._most_cost = _QUEUE_COST_PER_CORE * self._idle_cores
        self._cores = ThreadPoolExecutor(self._idle_cores, thread_name_prefix="scoring")
        self._waiting: deque[Job] = deque()
        self._cost = 0

    @property
    def is_full(self) -> bool:
        return self._cost >= self._most_cost

    async def score(self, job: Job) -> tuple[list[Verdict], Moderator]:
        if self.is_full:
            raise Overloaded
        self._waiting.append(job)
        self._cost += job.cost
        # After the requests that this turn of the loop has already read.
        asyncio.get_running_loop().call_soon(self._start)
        return await job.done

    def _start(self) -> None:
        while self._waiting and self._idle_cores:
            jobs, cost = [], 0
            while self._waiting and cost < _BATCH_COST:
                jobs.append(self._waiting.popleft())
                cost += jobs[-1].cost
            self._idle_cores -= 1
            moderator = self.moderator()
            scoring = asyncio.wrap_future(self._cores.submit(_score_or_fail, moderator, jobs))
            scoring.add_done_callback(partial(self._finish, moderator, jobs, cost))

    def _finish(
        self,
        moderator: Moderator,
        jobs: list[Job],
        cost: int,
        scoring: "asyncio.Future[list[list[Verdict] | Exception]]",
    ) -> None:
        self._idle_cores += 1
        self._cost -= cost
        self._start()
        results = scoring.result()
        count_verdicts([verdict for each in results if isinstance(each, list) for verdict in each])
        for job, result in zip(jobs, results, strict=True):
            if job.done.cancelled():
                continue
            if isinstance(result, Exception):
                job.done.set_exception(result)
            else:
                job.done.set_result((result, moderator))


def _score_or_fail(moderator: Moderator, jobs: list[Job]) -> list[list[Verdict] | Exception]:
    """A comment that makes the model raise fails only its own request."""
    try:
        return [*_score(moderator, jobs)]
    except Exception as error:
        if len(jobs) == 1:
            return [error]
    return [result for job in jobs for result in _score_or_fail(moderator, [job])]


def _score(moderator: Moderator, jobs: list[Job]) -> list[list[Verdict]]:
    verdicts = moderator.score_batch(
        [text for job in jobs for text in job.texts],
        [comment_id for job in jobs for comment_id in job.ids],
        [community for job in jobs for community in job.communities],
    )
    remaining = iter(verdicts)
    results = [list(islice(remaining, len(job.texts))) for job in jobs]
    for job, own in zip(jobs, results, strict=True):
        if job.explain:
            moderator.explain(own, job.texts, job.communities)
    return results

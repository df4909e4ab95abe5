"""Stops a wrong setting or a bad deploy from sending a whole topic to the dead letters."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from itertools import islice

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError, InputError
from toxsieve.kafka.reading import read_spans
from toxsieve.settings import WorkerSettings
from toxsieve.stream.batching import Batch
from toxsieve.stream.delivery import Score
from toxsieve.stream.unreadable import Cause, advice

WINDOW_RECORDS = 1000
FEWEST_DEAD_LETTERS = 100
LATEST_RECORDS = 20
RECALL_SECONDS = 4

# For each record, oldest first, its cause, or None if it had a verdict.
History = Sequence[Cause | None]


class FloodGuard:
    def __init__(self, max_share: float, recall: Callable[[], Awaitable[History]]) -> None:
        """`recall` gives the records before this start, or restarts would each let a few pass."""
        self._max_share = max_share
        self._recall = recall if max_share < 1 else None
        self._recent: deque[Cause | None] = deque(maxlen=WINDOW_RECORDS)

    async def admit(self, verdicts: int, causes: Sequence[Cause]) -> None:
        """Raises InputError if this batch must not be published."""
        batch = [*causes, *[None] * verdicts]
        self._recent.extend(batch)
        # A batch is judged whole, as its order is not known.
        latest = max(batch, list(islice(reversed(self._recent), LATEST_RECORDS)), key=len)
        if not causes or sum(map(bool, latest)) <= self._max_share * len(latest):
            return
        if self._recall and len(self._recent) < WINDOW_RECORDS:
            earlier, self._recall = await self._recall(), None
            self._recent = deque([*earlier, *self._recent], WINDOW_RECORDS)
        window = max(batch, self._recent, key=len)
        dead = Counter(filter(None, window))
        if dead.total() >= FEWEST_DEAD_LETTERS and dead.total() > self._max_share * len(window):
            ((cause, _),) = dead.most_common(1)
            raise InputError(
                f"stopping, because {dead.total()} of the last {len(window)} records cannot be "
                f"judged, mostly for {cause}: {advice(cause)}; or, to pass over them, "
                "run with --max-dead-letter-share 1"
            )


async def recall(settings: WorkerSettings, consumer: AIOKafkaConsumer, score: Score) -> History:
    """Judges the last committed records again, so that a mended setting clears them."""
    found: list[tuple[int, Cause | None]] = []
    partitions = consumer.assignment()
    count = max(FEWEST_DEAD_LETTERS, WINDOW_RECORDS // max(1, len(partitions)))
    # A partition that does not answer must not hold up the others' verdicts.
    with suppress(BrokerError, KafkaError, TimeoutError):
        async with asyncio.timeout(RECALL_SECONDS):
            ends = {each: await consumer.committed(each) or 0 for each in partitions}
            spans = {each: range(end)[-count:] for each, end in ends.items()}
            async with aclosing(read_spans(settings, spans)) as parts:
                async for records in parts:
                    outcome = await score(Batch(records))
                    causes = {id(record): cause for record, cause in outcome.dead_letters}
                    judged = (record for record in records if record.value is not None)
                    found += [(record.timestamp, causes.get(id(record))) for record in judged]
    return [cause for _, cause in sorted(found, key=lambda each: each[0])]

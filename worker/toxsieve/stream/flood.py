"""Stops a wrong setting or a bad deploy from sending a whole topic to the dead letters."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from itertools import islice

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError, InputError
from toxsieve.kafka.reading import read_spans
from toxsieve.settings import WorkerSettings
from toxsieve.stream.decoding import CommentDecoder
from toxsieve.stream.unreadable import Cause, SchemasUnavailable, UnreadableRecord, advice

log = logging.getLogger(__name__)

WINDOW_RECORDS = 1000
FEWEST_DEAD_LETTERS = 100
LATEST_RECORDS = 20
RECALL_SECONDS = 4
_MOST_RECALLED = 30_000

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
        if not (causes and self._is_flooding(batch)):
            return
        if self._recall and len(self._recent) < WINDOW_RECORDS:
            earlier, self._recall = await self._recall(), None
            self._recent = deque([*earlier, *self._recent], WINDOW_RECORDS)
            if not self._is_flooding(batch):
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

    def _is_flooding(self, batch: History) -> bool:
        # A batch is judged whole, as its order is not known.
        latest = max(batch, list(islice(reversed(self._recent), LATEST_RECORDS)), key=len)
        return sum(map(bool, latest)) > self._max_share * len(latest)


async def recall(settings: WorkerSettings, consumer: AIOKafkaConsumer) -> History:
    """Decodes the last committed records again, so that a mended setting clears them."""
    decoder = CommentDecoder(settings)

    def cause_of(record: ConsumerRecord) -> Cause | None:
        try:
            decoder.decode(record)
        except UnreadableRecord as error:
            return error.cause
        return None

    found: list[tuple[int, Cause | None]] = []
    partitions = consumer.assignment()
    count = min(WINDOW_RECORDS, _MOST_RECALLED // max(1, len(partitions)))
    try:
        # A partition that does not answer must not hold up the others' verdicts.
        async with asyncio.timeout(RECALL_SECONDS):
            ends = {each: await consumer.committed(each) or 0 for each in partitions}
            spans = {each: range(end)[-count:] for each, end in ends.items()}
            async with aclosing(read_spans(settings, spans)) as parts:
                async for records in parts:
                    judged = ((r.timestamp, cause_of(r)) for r in records if r.value is not None)
                    found += await asyncio.to_thread(list, judged)
    except (BrokerError, KafkaError, SchemasUnavailable, TimeoutError):
        log.warning("Not all the records from before this start could be checked for a flood")
    return [cause for _, cause in sorted(found, key=lambda each: each[0])]

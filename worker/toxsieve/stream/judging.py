"""Turns a batch of records into what must be published. Runs on a scoring thread."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from aiokafka import ConsumerRecord

from toxsieve.records import Verdict
from toxsieve.scoring import Moderator
from toxsieve.settings import WorkerSettings
from toxsieve.stream.decoding import Cause, CommentDecoder, UnreadableRecord

KeyAndValue = tuple[bytes | None, bytes]


@dataclass
class Outcome:
    verdicts: list[Verdict] = field(default_factory=list)
    # The verdicts to publish, in order, by the partition that their comments came from.
    encoded: dict[int, list[KeyAndValue]] = field(default_factory=lambda: defaultdict(list))
    dead_letters: list[tuple[ConsumerRecord, Cause]] = field(default_factory=list)
    tombstones: int = 0
    seconds: float = 0.0


class Judge:
    def __init__(self, settings: WorkerSettings, moderator: Moderator) -> None:
        # Read once a batch, so that replacing it takes effect between two batches.
        self.moderator = moderator
        self._decoder = CommentDecoder(id_field=settings.id_field, text_field=settings.text_field)
        self._only_flagged = settings.only_flagged

    def judge(self, records: Sequence[ConsumerRecord]) -> Outcome:
        started = time.perf_counter()
        outcome = Outcome()
        readable, ids, texts = [], [], []
        for record in records:
            if record.value is None:
                outcome.tombstones += 1
                continue
            try:
                comment_id, text = self._decoder.decode(record)
            except UnreadableRecord as error:
                outcome.dead_letters.append((record, error.cause))
                continue
            readable.append(record)
            ids.append(comment_id)
            texts.append(text)

        outcome.verdicts = self.moderator.score_batch(texts, ids)
        for record, verdict in zip(readable, outcome.verdicts, strict=True):
            if not (self._only_flagged and verdict["action"] == "allow"):
                outcome.encoded[record.partition].append((record.key, msgspec.json.encode(verdict)))
        outcome.seconds = time.perf_counter() - started
        return outcome

"""Reads a round's rows from files and from Kafka, less those that have expired or are forgotten."""

import heapq
import logging
import math
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from tqdm import tqdm

from toxsieve.kafka import read_topic
from toxsieve.records import SUBTYPES, CommentId, Sample
from toxsieve.settings import BrokerSettings, LearningSettings
from toxsieve.tables import Row, parse_label
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.load import Loader, examples_from, usable_text
from toxsieve_trainer.recipe import Stratum
from toxsieve_trainer.retrain.forgotten import Forgotten
from toxsieve_trainer.retrain.stream import MOST_ROWS, StreamRow

log = logging.getLogger(__name__)

AUTHOR_COLUMN, HASHED_AUTHOR_COLUMN = "author", "author_hash"
# Thinning drops some of what is read.
_MOST_READ = 3 * MOST_ROWS
_DAY_SECONDS = 24 * 3600


class _Label(NamedTuple):
    text: str
    targets: list[float]


class _Feedback(msgspec.Struct):
    text: str
    toxic: Any
    id: CommentId | None = None
    author: CommentId | None = None


@dataclass(frozen=True)
class Sources:
    stream_files: Sequence[Path]
    labelled_files: Sequence[Path]
    replay_files: Sequence[Path]
    loader: Loader
    broker: BrokerSettings
    learning: LearningSettings

    def stream(self, forgotten: Forgotten) -> list[StreamRow]:
        """The newest rows, oldest first."""
        in_files = (
            StreamRow(
                row.id,
                usable_text(row.text),
                row.name(AUTHOR_COLUMN) or row.name(HASHED_AUTHOR_COLUMN),
                typical=True,
                original=row.text or "",
                author_is_hashed=row.name(AUTHOR_COLUMN) is None,
            )
            for row in self._loader(forgotten).rows(self.stream_files)
        )
        # Partitions are read in no particular order.
        newest = heapq.nlargest(
            _MOST_READ, self._samples(forgotten), key=lambda sample: sample.time
        )
        samples = (
            StreamRow(each.id, usable_text(each.text), each.author, each.audited, each.text, True)
            for each in reversed(newest)
        )
        return list(deque((row for row in chain(in_files, samples) if row.text), _MOST_READ))

    def labelled(self, forgotten: Forgotten) -> Examples | None:
        parts = [self._loader(forgotten).labelled([path]) for path in self.labelled_files]
        if labels := self._feedback(forgotten):
            texts, targets = zip(*labels, strict=True)
            strata = [Stratum()] * len(labels)
            parts.append(
                examples_from(texts, np.array(targets, np.float32), strata, representative=True)
            )
        return Examples.join(parts) if any(map(len, parts)) else None

    def replay(self, forgotten: Forgotten) -> Examples | None:
        return self._loader(forgotten).labelled(self.replay_files) if self.replay_files else None

    def _loader(self, forgotten: Forgotten) -> Loader:
        def admits(row: Row) -> bool:
            authors = row.name(AUTHOR_COLUMN), row.name(HASHED_AUTHOR_COLUMN)
            return not forgotten.covers(row.id, *authors)

        return replace(self.loader, admits=admits)

    def _samples(self, forgotten: Forgotten) -> Iterator[Sample]:
        since, unreadable = time.time() - self.learning.sample_days * _DAY_SECONDS, 0
        for record in self._records(self.learning.samples_topic, since):
            try:
                sample = msgspec.json.decode(record.value or b"", type=Sample)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                unreadable += 1
                continue
            if sample.time >= since and not forgotten.covers(sample.id, None, sample.author):
                yield sample
        if unreadable:
            log.warning(f"{self.learning.samples_topic}: skipped {unreadable:,} unreadable records")

    def _feedback(self, forgotten: Forgotten) -> list[_Label]:
        """The latest label of each comment. A tombstone under the comment's id takes it back."""
        latest: dict[str, tuple[int, _Label | None]] = {}
        faults: Counter[str] = Counter()
        for record in self._records(self.learning.feedback_topic, None):
            name, label = (record.key or b"").decode(errors="replace"), None
            if record.value is not None:
                try:
                    feedback, label = _read_feedback(record.value)
                except ValueError as error:
                    faults[str(error)] += 1
                    continue
                comment_id = (name or None) if feedback.id is None else feedback.id
                name = label.text if comment_id is None else str(comment_id)
                if forgotten.covers(comment_id, feedback.author, None):
                    label = None
            # Partitions are read in no particular order.
            if record.timestamp >= latest.get(name, (-1,))[0]:
                latest[name] = record.timestamp, label
        for fault, count in faults.most_common(5):
            log.warning(f"{self.learning.feedback_topic}: skipped {count:,} records: {fault}")
        return [label for _, label in sorted(latest.values(), key=lambda e: e[0]) if label]

    def _records(self, topic: str, since: float | None) -> Iterator[Any]:
        records = read_topic(self.broker, topic, since=since) if self.broker.brokers else iter([])
        return iter(tqdm(records, f"reading {topic}", unit=" records", delay=3, mininterval=5))


def _read_feedback(value: bytes) -> tuple[_Feedback, _Label]:
    """Raises ValueError with a cause that holds none of the record."""
    try:
        fields = msgspec.json.decode(value.decode("utf-8-sig"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ValueError("not a JSON object in UTF-8") from None
    feedback = msgspec.convert(fields, _Feedback)
    toxic, text = parse_label(feedback.toxic), usable_text(feedback.text)
    if toxic is None or not text:
        raise ValueError("no label in `toxic`, or no usable `text`")
    subtypes = [parse_label(fields.get(name)) for name in SUBTYPES]
    return feedback, _Label(text, [toxic, *(math.nan if s is None else s for s in subtypes)])

"""Completes and publishes samples, apart from the verdicts: a fault here only loses samples."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import NoReturn

import msgspec
from aiokafka import AIOKafkaProducer

from toxsieve.errors import SettingsError, ToxsieveError
from toxsieve.kafka import author_key, connected
from toxsieve.records import Sample
from toxsieve.settings import LearningSettings, WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.clients import admin_client, sample_producer
from toxsieve.stream.drawing import Draw, Drawn
from toxsieve.stream.topics import prepare_learning_topics

log = logging.getLogger(__name__)

MAX_WAITING = 5_000
SAMPLES_PER_TURN = 16
RETRY_SECONDS = 30
NEEDS_KEY = "--sample needs a key for hashing authors: give --registry or TOXSIEVE_AUTHOR_KEY"


class Sampler:
    def __init__(
        self, settings: WorkerSettings, learning: LearningSettings, registry: str | None
    ) -> None:
        settings.require_own_topics(learning.samples_topic, learning.feedback_topic)
        if (key := author_key(learning, registry, create=True)) is None:
            raise SettingsError(NEEDS_KEY)
        self.draw = Draw(settings, key)
        self._settings = settings
        self._learning = learning
        self._waiting: deque[Drawn] = deque()
        self._offered = asyncio.Event()
        self._broken = False
        self._core = ThreadPoolExecutor(1, thread_name_prefix="sampling")

    def offer(self, drawn: Sequence[Drawn]) -> None:
        """Never waits."""
        room = 0 if self._broken else MAX_WAITING - len(self._waiting)
        self._waiting.extend(drawn[:room])
        _count(drawn[room:], "dropped")
        self._offered.set()

    async def run(self) -> NoReturn:
        while True:
            try:
                async with connected(admin_client(self._settings), self._settings) as admin:
                    await prepare_learning_topics(admin, self._settings, self._learning)
                async with connected(sample_producer(self._settings), self._settings) as producer:
                    self._broken = False
                    await self._publish(producer)
            except Exception as error:
                # Another error's message may quote a comment.
                cause = error if isinstance(error, ToxsieveError) else type(error).__name__
                if not self._broken:
                    log.error("Sampling is paused: %s", cause, extra={"event": "sampling_paused"})
            # Waiting samples would keep their models in memory.
            self._broken = True
            _count(self._waiting, "dropped")
            self._waiting.clear()
            await asyncio.sleep(RETRY_SECONDS)

    async def _publish(self, producer: AIOKafkaProducer) -> NoReturn:
        while True:
            self._offered.clear()
            while self._waiting:
                await self._publish_some(producer)
            await self._offered.wait()

    async def _publish_some(self, producer: AIOKafkaProducer) -> None:
        turn = [self._waiting.popleft() for _ in range(min(SAMPLES_PER_TURN, len(self._waiting)))]
        outcome, topic = "dropped", self._learning.samples_topic
        try:
            samples = await asyncio.wrap_future(self._core.submit(_complete, turn))
            receipts = [
                await producer.send(topic, msgspec.json.encode(sample), str(sample.id).encode())
                for sample in samples
            ]
            await asyncio.gather(*receipts)
            outcome = "published"
        finally:
            _count(turn, outcome)


def _complete(turn: Sequence[Drawn]) -> list[Sample]:
    """Asks the snapshot that gave each verdict for the other stage's score."""
    samples = []
    for (serving, escalated), group in groupby(turn, lambda each: (each.serving, each.escalated)):
        alike = list(group)
        texts = [each.text for each in alike]
        others = serving.moderator.toxicity(texts, "first" if escalated else "ensemble")
        for each, other in zip(alike, others, strict=True):
            first, ensemble = (other, each.toxicity) if escalated else (each.toxicity, other)
            if not escalated:
                metrics.count_audit(first, ensemble, serving.manifest.scoring.thresholds.review)
            samples.append(
                Sample(
                    id=each.id,
                    time=time.time(),
                    # Half a surrogate pair cannot be written as UTF-8.
                    text=each.text.encode(errors="replace").decode(),
                    author=each.author,
                    first=first,
                    ensemble=ensemble,
                    escalated=escalated,
                    audited=each.audited,
                    model=serving.manifest.id,
                )
            )
    return samples


def _count(drawn: Sequence[Drawn], outcome: str) -> None:
    for each in drawn:
        metrics.SAMPLES.labels("audited" if each.audited else "escalated", outcome).inc()

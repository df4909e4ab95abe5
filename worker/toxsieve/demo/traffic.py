"""The site's side of the demo: it sends comments to Kafka and reads back what became of them."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterable
from typing import Any, NamedTuple

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, Producer, TopicPartition

from toxsieve.records import MAX_TEXT_CHARACTERS, CommentId, Verdict
from toxsieve.settings import WorkerSettings

# Well within what the embedded broker keeps of a partition.
MAX_UNANSWERED_BYTES = 2**20
POLL_SECONDS = 0.1


class Comment(NamedTuple):
    id: CommentId
    text: str | None


class Answer(NamedTuple):
    comment: Comment
    verdict: Verdict | None  # None for a dead letter.
    seconds: float


class _Unanswered(NamedTuple):
    comment: Comment
    size_bytes: int
    sent_at: float


class Site:
    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        connection: dict[str, Any] = {"bootstrap.servers": settings.brokers, "log_level": 0}
        self._producer = Producer(connection | {"linger.ms": 0, "message.max.bytes": 2 * 2**20})
        self._consumer = Consumer(
            connection
            | {
                "group.id": "demo",
                "enable.auto.commit": False,
                "fetch.wait.max.ms": settings.fetch_wait_ms,
            }
        )
        self._consumer.assign(
            [
                TopicPartition(topic, partition, OFFSET_BEGINNING)
                for topic in (settings.output_topic, settings.dead_letter_topic)
                for partition in self._consumer.list_topics(topic).topics[topic].partitions
            ]
        )
        self._sent = 0
        self._unanswered: dict[bytes | None, _Unanswered] = {}
        self._unanswered_bytes = 0

    def close(self) -> None:
        self._producer.purge()
        self._consumer.close()

    async def post(self, comments: Iterable[Comment], at_once: int) -> AsyncIterator[Answer]:
        """Sends them with at most `at_once` unanswered, and yields the answers as they come."""
        for comment in comments:
            self._send(comment)
            while (
                len(self._unanswered) >= at_once or self._unanswered_bytes >= MAX_UNANSWERED_BYTES
            ):
                for answer in await self._receive():
                    yield answer
        while self._unanswered:
            for answer in await self._receive():
                yield answer

    def _send(self, comment: Comment) -> None:
        self._sent += 1
        key = str(self._sent).encode()
        # One character past the limit earns the same verdict as any number, and fits the broker.
        comment = Comment(comment.id, comment.text and comment.text[: MAX_TEXT_CHARACTERS + 1])
        value = json.dumps({"text": comment.text}).encode()
        self._unanswered[key] = _Unanswered(comment, len(value), time.perf_counter())
        self._unanswered_bytes += len(value)
        self._producer.produce(self._settings.input_topic, value, key)

    async def _receive(self) -> list[Answer]:
        self._producer.poll(0)
        first = await asyncio.to_thread(self._consumer.poll, POLL_SECONDS)
        messages = [first, *self._consumer.consume(1000, timeout=0)] if first else []
        # Delivery is at least once, so an answer may come twice.
        return [self._answer(message) for message in messages if message.key() in self._unanswered]

    def _answer(self, message: Message) -> Answer:
        sent = self._unanswered.pop(message.key())
        self._unanswered_bytes -= sent.size_bytes
        judged = message.topic() == self._settings.output_topic
        verdict = msgspec.json.decode(message.value() or b"") if judged else None
        return Answer(sent.comment, verdict, time.perf_counter() - sent.sent_at)

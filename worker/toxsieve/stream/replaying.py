"""Sends dead letters back to the input topic, once they can be read."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from toxsieve.kafka import connected, connection, read_topic
from toxsieve.settings import WorkerSettings
from toxsieve.stream.clients import admin_client, dead_letter_producer
from toxsieve.stream.dead_letters import CAUSE, ORIGIN, PART
from toxsieve.stream.decoding import CommentDecoder
from toxsieve.stream.topics import existing_topics
from toxsieve.stream.unreadable import UnreadableRecord

LETTERS_AT_ONCE = 500


@dataclass
class Replayed:
    sent: int = 0
    # Why the others stay where they are.
    left: Counter[str] = field(default_factory=Counter)
    # For each partition of the dead-letter topic, the offset up to which it was read.
    read_to: dict[int, int] = field(default_factory=dict)


def replay(settings: WorkerSettings, *, from_start: bool, dry_run: bool) -> Replayed:
    """Remembers how far it came, as the offsets of a group, so that a second run repeats none."""
    result = Replayed()
    partitions, start = asyncio.run(_survey(settings))
    letters = read_topic(settings, settings.dead_letter_topic, start=None if from_start else start)
    records = _readable(settings, _originals(settings, letters, result), result)
    while chunk := list(islice(records, LETTERS_AT_ONCE)):
        if not dry_run:
            asyncio.run(_send(settings, chunk, partitions))
        result.sent += len(chunk)
    # A run that sent nothing may have had the wrong settings, and must not use the letters up.
    if result.sent and not dry_run:
        asyncio.run(_remember(settings, result.read_to))
    return result


def _originals(
    settings: WorkerSettings, letters: Iterator[ConsumerRecord], result: Replayed
) -> Iterator[ConsumerRecord]:
    """The records as they were, in their first partition, with parts joined. Each comes once."""
    seen: set[bytes] = set()
    parts: dict[bytes, dict[int, bytes]] = defaultdict(dict)
    for letter in letters:
        result.read_to[letter.partition] = letter.offset + 1
        labels = dict(letter.headers)
        origin, value = labels.get(ORIGIN) or b"", letter.value
        source = re.fullmatch(rb"(.+):(\d+):\d+", origin)
        if not source or source[1] != settings.input_topic.encode() or value is None:
            result.left["from_another_topic"] += 1
            continue
        if origin in seen:
            continue
        if part := re.fullmatch(rb"(\w+) (\d+)-\d+/(\d+)", labels.get(PART) or b""):
            if part[1] == b"key":
                continue
            parts[origin][int(part[2])] = value
            if sum(map(len, parts[origin].values())) != int(part[3]):
                continue
            value = b"".join(piece for _, piece in sorted(parts.pop(origin).items()))
        seen.add(origin)
        if labels.get(CAUSE) == b"key_too_long":  # Its key may have been split off.
            result.left["key_too_long"] += 1
            continue
        headers = [header for header in letter.headers if header[0] not in (CAUSE, ORIGIN, PART)]
        yield replace(letter, partition=int(source[2]), value=value, headers=headers)
    result.left.update(["parts_missing"] * len(parts))


def _readable(
    settings: WorkerSettings, records: Iterator[ConsumerRecord], result: Replayed
) -> Iterator[ConsumerRecord]:
    """Sending the others back would only flood the workers."""
    decoder = CommentDecoder(settings)
    for record in records:
        try:
            decoder.decode(record)
        except UnreadableRecord as error:
            result.left[error.cause] += 1
        else:
            yield record


async def _survey(settings: WorkerSettings) -> tuple[int, dict[int, int]]:
    """The input's number of partitions, and where the last run stopped."""
    async with connected(admin_client(settings), settings) as admin:
        existing = await existing_topics(admin, settings)
    topic, start = settings.dead_letter_topic, {}
    async with connected(_bookmarks(settings), settings) as consumer:
        for number in range(len(existing.get(topic, ()))):
            start[number] = await consumer.committed(TopicPartition(topic, number)) or 0
    return len(existing[settings.input_topic]), start


async def _send(settings: WorkerSettings, records: list[ConsumerRecord], partitions: int) -> None:
    topic = settings.input_topic
    async with connected(dead_letter_producer(settings), settings) as producer:
        receipts = [
            await producer.send(topic, r.value, r.key, r.partition % partitions, headers=r.headers)
            for r in records
        ]
        await asyncio.gather(*receipts)


async def _remember(settings: WorkerSettings, read_to: dict[int, int]) -> None:
    offsets = {TopicPartition(settings.dead_letter_topic, n): at for n, at in read_to.items()}
    async with connected(_bookmarks(settings), settings) as consumer:
        consumer.assign(list(offsets))
        await consumer.commit(offsets)


def _bookmarks(settings: WorkerSettings) -> AIOKafkaConsumer:
    group = f"{settings.group}-replay"
    return AIOKafkaConsumer(**connection(settings), group_id=group, enable_auto_commit=False)

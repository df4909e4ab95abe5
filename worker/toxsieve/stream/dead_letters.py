"""Copies unreadable records to the dead-letter topic, in parts if the topic's limit demands."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from aiokafka import AIOKafkaProducer, ConsumerRecord
from aiokafka.errors import KafkaError, KafkaTimeoutError, MessageSizeTooLargeError

from toxsieve.stream.decoding import MAX_ID_LENGTH
from toxsieve.stream.unreadable import Cause, origin

CAUSE, ORIGIN, PART = "toxsieve.cause", "toxsieve.origin", "toxsieve.part"
SMALLEST_PART_BYTES = 256
RETRY_SECONDS = 1

Headers = list[tuple[str, bytes]]


class Letter(NamedTuple):
    key: bytes | None
    value: bytes
    headers: Headers


async def send_dead_letters(
    producer: AIOKafkaProducer, topic: str, unreadable: Sequence[tuple[ConsumerRecord, Cause]]
) -> None:
    """Returns once the broker has confirmed them all."""
    letters = [
        Letter(record.key, record.value, [*record.headers, *_labels(record, cause)])
        for record, cause in unreadable
    ]
    sent = await asyncio.gather(*(_send(producer, topic, letter) for letter in letters))
    for letter, accepted, (record, cause) in zip(letters, sent, unreadable, strict=True):
        # The broker refuses whole record batches, so the letter may yet fit when sent alone.
        if accepted or await _send(producer, topic, letter):
            continue
        key, labels = record.key, _labels(record, cause)
        if key and len(key) > MAX_ID_LENGTH:
            await _send_in_parts(producer, topic, Letter(None, key, labels), "key")
            key = None
        await _send_in_parts(producer, topic, Letter(key, record.value, labels), "value")


def _labels(record: ConsumerRecord, cause: Cause) -> Headers:
    return [(CAUSE, cause.encode()), (ORIGIN, origin(record).encode())]


async def _send_in_parts(producer: AIOKafkaProducer, topic: str, whole: Letter, name: str) -> None:
    start, total = 0, len(whole.value)
    length = total
    while True:
        end = min(start + length, total)
        place = (PART, f"{name} {start}-{end}/{total}".encode())
        part = Letter(whole.key, whole.value[start:end], [*whole.headers, place])
        if await _send(producer, topic, part):
            if end == total:
                return
            start = end
        elif length > SMALLEST_PART_BYTES:
            length = (length + 1) // 2
        else:
            raise MessageSizeTooLargeError


async def _send(producer: AIOKafkaProducer, topic: str, letter: Letter) -> bool:
    """False if the broker finds it too large. Waits out an outage."""
    while True:
        try:
            await producer.send_and_wait(topic, letter.value, letter.key, headers=letter.headers)
        except MessageSizeTooLargeError:
            return False
        except KafkaError as error:
            if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                raise
            await asyncio.sleep(RETRY_SECONDS)
        else:
            return True

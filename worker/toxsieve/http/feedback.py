"""Sends suggested scores to the feedback topic."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from toxsieve.http.bodies import Refusal
from toxsieve.http.perspective import SendFeedback
from toxsieve.kafka import connected, connection
from toxsieve.settings import BrokerSettings

_CONFIRM_SECONDS = 10


@asynccontextmanager
async def feedback_sender(broker: BrokerSettings, topic: str) -> AsyncIterator[SendFeedback]:
    producer = AIOKafkaProducer(**connection(broker), acks="all")

    async def send(feedback: dict[str, Any]) -> None:
        """Returns only once Kafka has it."""
        try:
            async with asyncio.timeout(_CONFIRM_SECONDS):
                value = msgspec.json.encode(feedback)
                await producer.send_and_wait(topic, value, key=feedback["id"].encode())
        except (KafkaError, TimeoutError):
            raise Refusal(503, f"Kafka did not take the score for the topic '{topic}'.") from None

    async with connected(producer, broker):
        yield send

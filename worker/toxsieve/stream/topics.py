"""Checks the input topic and creates the output topics."""

import asyncio
from contextlib import suppress

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError
from toxsieve.settings import WorkerSettings

# Twice Kafka's default limit, so that the largest comment still fits once it has our headers.
DEAD_LETTER_CONFIG = {"max.message.bytes": str(2 * 2**20)}
APPEAR_SECONDS = 10


async def prepare_topics(admin: AIOKafkaAdminClient, settings: WorkerSettings) -> None:
    # Asking about the input topic by name would make many brokers create it.
    existing = {topic["topic"]: topic["partitions"] for topic in await admin.describe_topics()}
    partitions = existing.get(settings.input_topic)
    if not partitions:
        raise BrokerError(
            f"the topic '{settings.input_topic}' does not exist at {settings.brokers}, "
            "or may not be read; create it, or name another with --input-topic"
        )
    replicas = len(partitions[0]["replicas"])
    outputs = [
        NewTopic(settings.output_topic, len(partitions), replicas),
        NewTopic(settings.dead_letter_topic, 1, replicas, topic_configs=DEAD_LETTER_CONFIG),
    ]
    missing = [topic for topic in outputs if topic.name not in existing]
    if missing and await _has_controller(admin):
        # A broker that refuses may still create them on first use: `require_topic` decides.
        with suppress(KafkaError):
            await admin.create_topics(missing)


async def _has_controller(admin: AIOKafkaAdminClient) -> bool:
    """Only a controller creates topics on request, and the embedded broker has none."""
    cluster = await admin.describe_cluster()
    return any(broker["node_id"] == cluster["controller_id"] for broker in cluster["brokers"])


async def require_topic(producer: AIOKafkaProducer, topic: str) -> None:
    try:
        await asyncio.wait_for(producer.partitions_for(topic), APPEAR_SECONDS)
    except (KafkaError, TimeoutError):
        raise BrokerError(
            f"the topic '{topic}' does not exist or may not be written, "
            "and Kafka did not let the worker create it"
        ) from None

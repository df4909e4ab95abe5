"""Checks the input topic, and creates the others."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError
from toxsieve.settings import LearningSettings, WorkerSettings

# Twice Kafka's default limit, so that the largest comment still fits once it has our headers.
DEAD_LETTER_CONFIG = {"max.message.bytes": str(2 * 2**20)}
APPEAR_SECONDS = 10
DAY_MS = 86_400_000

# Each topic's partitions, as the broker describes them.
Topics = dict[str, list[dict[str, Any]]]


async def existing_topics(admin: AIOKafkaAdminClient, settings: WorkerSettings) -> Topics:
    """Raises BrokerError unless the input topic is among them."""
    # Asking about the input topic by name would make many brokers create it.
    existing = {topic["topic"]: topic["partitions"] for topic in await admin.describe_topics()}
    if not existing.get(settings.input_topic):
        raise BrokerError(
            f"the topic '{settings.input_topic}' does not exist at {settings.brokers}, "
            "or may not be read; create it, or name another with --input-topic"
        )
    return existing


def replicas(settings: WorkerSettings, existing: Topics) -> int:
    """The input's replication factor, which every topic that we create takes."""
    return len(existing[settings.input_topic][0]["replicas"])


def output_topics(settings: WorkerSettings, existing: Topics) -> list[NewTopic]:
    copies = replicas(settings, existing)
    return [
        NewTopic(settings.output_topic, len(existing[settings.input_topic]), copies),
        NewTopic(settings.dead_letter_topic, 1, copies, topic_configs=DEAD_LETTER_CONFIG),
    ]


def learning_topics(learning: LearningSettings, copies: int) -> list[NewTopic]:
    retention = _retention_ms(learning)
    # Kafka deletes whole segments, which by default stay open for a week.
    expiring = {
        "cleanup.policy": "delete",
        "retention.ms": str(retention),
        "segment.ms": str(min(retention, DAY_MS)),
    }
    return [
        NewTopic(learning.samples_topic, 1, copies, topic_configs=expiring),
        NewTopic(learning.feedback_topic, 1, copies, topic_configs={"retention.ms": "-1"}),
    ]


async def prepare_topics(admin: AIOKafkaAdminClient, settings: WorkerSettings) -> None:
    existing = await existing_topics(admin, settings)
    await _create_missing(admin, output_topics(settings, existing), existing)


async def prepare_learning_topics(
    admin: AIOKafkaAdminClient, settings: WorkerSettings, learning: LearningSettings
) -> None:
    existing = await existing_topics(admin, settings)
    await _create_missing(admin, learning_topics(learning, replicas(settings, existing)), existing)
    await require_expiry(admin, learning)


async def require_expiry(admin: AIOKafkaAdminClient, learning: LearningSettings) -> None:
    """Comment text must not be copied to a topic that is not known to delete it in time."""
    if not await has_controller(admin):
        return  # The embedded broker has no settings, and keeps nothing once it stops.
    topic, wanted = learning.samples_topic, _retention_ms(learning)
    config = await topic_config(admin, topic)
    if not config:
        raise BrokerError(
            f"cannot read the retention of '{topic}': create that topic, and allow DescribeConfigs"
        )
    if "delete" not in config["cleanup.policy"] or not 0 <= int(config["retention.ms"]) <= wanted:
        raise BrokerError(
            f"the topic '{topic}' keeps samples for longer than --sample-days: "
            f"give it cleanup.policy=delete and retention.ms={wanted}"
        )


async def topic_config(admin: AIOKafkaAdminClient, topic: str) -> dict[str, str]:
    """Empty if the topic is missing or may not be described."""
    # A new topic takes a moment to reach every broker.
    for _ in range(10):
        (answer,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
        if entries := answer.resources[0][-1]:
            return {name: value for name, value, *_ in entries}
        await asyncio.sleep(0.2)
    return {}


async def has_controller(admin: AIOKafkaAdminClient) -> bool:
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


async def _create_missing(
    admin: AIOKafkaAdminClient, wanted: Sequence[NewTopic], existing: Topics
) -> None:
    missing = [topic for topic in wanted if topic.name not in existing]
    if missing and await has_controller(admin):
        # A broker that refuses may still create them on first use: the caller finds out.
        with suppress(KafkaError):
            await admin.create_topics(missing)


def _retention_ms(learning: LearningSettings) -> int:
    return max(1, round(learning.sample_days * DAY_MS))

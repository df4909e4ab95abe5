"""The outside client: librdkafka, which shares no code with the worker's Kafka driver."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import wraps
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

PATIENCE_SECONDS = 180
ANSWER_SECONDS = 4

KeyAndValue = tuple[bytes | None, bytes | None]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)


def retried(question: Callable[..., Any]) -> Callable[..., Any]:
    """librdkafka would wait out its timeout on a broker that is dead, or no longer leads."""

    @wraps(question)
    def ask(*arguments: Any) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return question(*arguments)
            except KafkaException:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    return ask


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self.config: dict[str, Any] = {"bootstrap.servers": address, "log_level": 0}
        self.admin = AdminClient(self.config)

    def create_topic(self, topic: str, partitions: int, config=None, **placing: Any) -> None:
        wanted = NewTopic(topic, partitions, config=config or {}, **placing)
        self.admin.create_topics([wanted])[topic].result(PATIENCE_SECONDS)
        wait_until(lambda: topic in self.topics(), f"the topic {topic}")

    @retried
    def topics(self) -> dict[str, int]:
        """Each topic's number of partitions."""
        topics = self.admin.list_topics(timeout=ANSWER_SECONDS).topics
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def topic_config(self, topic: str) -> dict[str, str]:
        (answer,) = self.admin.describe_configs([ConfigResource("topic", topic)]).values()
        return {name: entry.value for name, entry in answer.result(PATIENCE_SECONDS).items()}

    def produce(
        self,
        topic: str,
        records: Iterable[KeyAndValue],
        config: dict[str, Any] | None = None,
        **fields: Any,
    ) -> None:
        errors = []
        producer = Producer(
            self.config
            | {
                "enable.idempotence": True,
                "message.max.bytes": 50_000_000,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: errors.append(error),
            }
            | (config or {})
        )
        for count, (key, value) in enumerate(records, 1):
            producer.produce(topic, value, key, **fields)
            if count % 50_000 == 0:
                producer.flush(PATIENCE_SECONDS)
        if producer.flush(PATIENCE_SECONDS) or errors:
            raise RuntimeError(f"could not write to {topic}: {errors[:1]}")

    def read(self, topic: str) -> Iterator[Message]:
        """Everything that the topic holds, each partition in order."""
        with closing(self._consumer("reader")) as consumer:
            unread = self._partitions(topic)
            consumer.assign([TopicPartition(topic, p.partition, OFFSET_BEGINNING) for p in unread])
            while unread:
                message = consumer.poll(PATIENCE_SECONDS)
                if message is None:
                    raise TimeoutError(f"gave up reading {topic}")
                if not message.error():
                    yield message
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unread = [p for p in unread if p.partition != message.partition()]

    @retried
    def size(self, topic: str) -> int:
        with closing(self._consumer("reader")) as consumer:
            partitions = self._partitions(topic)
            return sum(consumer.get_watermark_offsets(p, ANSWER_SECONDS)[1] for p in partitions)

    @retried
    def committed(self, group: str, topic: str) -> int:
        """How many of the topic's records the group has committed."""
        with closing(self._consumer(group)) as consumer:
            partitions = consumer.committed(self._partitions(topic), ANSWER_SECONDS)
        return sum(max(partition.offset, 0) for partition in partitions)

    def _partitions(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(topic, number) for number in range(self.topics().get(topic, 0))]

    def _consumer(self, group: str) -> Consumer:
        return Consumer(
            self.config
            | {
                "group.id": group,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
            }
        )

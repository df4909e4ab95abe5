"""The outside client: librdkafka, which shares no code with the worker's Kafka driver."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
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

KeyAndValue = tuple[bytes | None, bytes | None]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self.config: dict[str, Any] = {"bootstrap.servers": address, "log_level": 0}
        self.admin = AdminClient(self.config)

    def create_topic(self, topic: str, partitions: int, config: dict[str, str] | None = None):
        wanted = NewTopic(topic, partitions, config=config or {})
        self.admin.create_topics([wanted])[topic].result(PATIENCE_SECONDS)
        wait_until(lambda: topic in self.topics(), f"the topic {topic}")

    def topics(self) -> dict[str, int]:
        """Each topic's number of partitions."""
        topics = self.admin.list_topics(timeout=PATIENCE_SECONDS).topics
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
                if message.error():  # The end of a partition.
                    unread = [p for p in unread if p.partition != message.partition()]
                else:
                    yield message

    def size(self, topic: str) -> int:
        with closing(self._consumer("reader")) as consumer:
            return sum(self._end(consumer, partition) for partition in self._partitions(topic))

    def committed(self, group: str, topic: str) -> int:
        """How many of the topic's records the group has committed."""
        with closing(self._consumer(group)) as consumer:
            partitions = consumer.committed(self._partitions(topic), PATIENCE_SECONDS)
        return sum(max(partition.offset, 0) for partition in partitions)

    def _end(self, consumer: Consumer, partition: TopicPartition) -> int:
        try:
            return consumer.get_watermark_offsets(partition, PATIENCE_SECONDS)[1]
        except KafkaException as error:
            # A topic is listed a moment before the broker takes the lead of its partitions.
            if error.args[0].code() != KafkaError.NOT_LEADER_FOR_PARTITION:
                raise
            return 0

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

"""librdkafka's mock cluster: Kafka's wire protocol on loopback, in memory, with no Java."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Producer


@contextmanager
def embedded_broker(*topics: str) -> Iterator[str]:
    """Yields its address. It keeps 5 MiB a partition, and drops older records without a word."""
    # The cluster lives as long as the client that asked for it.
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    for topic in topics:
        owner.list_topics(topic)  # It creates a topic when first asked about it.
    (broker,) = owner.list_topics().brokers.values()
    try:
        yield f"{broker.host}:{broker.port}"
    finally:
        del owner

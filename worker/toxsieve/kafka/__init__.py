"""What the worker and the trainer share of Kafka: the connection, and reading a whole topic."""

from toxsieve.kafka.authors import author_key, hash_author
from toxsieve.kafka.connecting import connected, connection
from toxsieve.kafka.reading import read_topic

__all__ = ["author_key", "connected", "connection", "hash_author", "read_topic"]

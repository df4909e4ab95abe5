"""Kafka records as the worker's consumer hands them over, for tests with no broker."""

from aiokafka import ConsumerRecord


def record(value=b"{}", *, key=None, partition=0, offset=0) -> ConsumerRecord:
    return ConsumerRecord(
        topic="comments",
        partition=partition,
        offset=offset,
        timestamp=0,
        timestamp_type=0,
        key=key,
        value=value,
        checksum=None,
        serialized_key_size=-1 if key is None else len(key),
        serialized_value_size=-1 if value is None else len(value),
        headers=(),
    )

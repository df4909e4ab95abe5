"""Reads a comment's id and text from a Kafka record."""

import json
import math
from typing import Any, Literal

import msgspec
from aiokafka import ConsumerRecord

from toxsieve.records import CommentId

Cause = Literal[
    "invalid_utf8",
    "invalid_json",
    "nested_too_deep",
    "not_an_object",
    "missing_text",
    "text_not_a_string",
    "id_too_long",
    "key_too_long",
    "record_too_large",
]

# A verdict repeats both the id and the key, and must still fit in a Kafka record.
MAX_ID_LENGTH = 10_000
# Parsed JSON can take twenty times the memory of its bytes.
MAX_VALUE_BYTES = 8 * 2**20


class UnreadableRecord(Exception):
    """The record belongs on the dead-letter topic."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


def origin(record: ConsumerRecord) -> str:
    return f"{record.topic}:{record.partition}:{record.offset}"


class CommentDecoder:
    def __init__(self, *, id_field: str, text_field: str) -> None:
        self._id_path = id_field.split(".")
        self._text_path = text_field.split(".")

    def decode(self, record: ConsumerRecord) -> tuple[CommentId, str]:
        """The id and text of a record that is not a tombstone. Raises UnreadableRecord."""
        if len(record.value) > MAX_VALUE_BYTES:
            raise UnreadableRecord("record_too_large")
        if record.serialized_key_size > MAX_ID_LENGTH:
            raise UnreadableRecord("key_too_long")
        try:
            document = _parse(record.value)
            if not isinstance(document, dict):
                raise UnreadableRecord("not_an_object")
            comment_id = _as_id(_follow(document, self._id_path))
        except RecursionError:
            raise UnreadableRecord("nested_too_deep") from None
        text = _follow(document, self._text_path)
        if not isinstance(text, str):
            raise UnreadableRecord("missing_text" if text is None else "text_not_a_string")
        return (_id_from_key(record) if comment_id is None else comment_id), text


def _parse(value: bytes) -> Any:
    try:
        return msgspec.json.decode(value)
    except ValueError:
        pass
    # The standard parser also reads a byte order mark, NaN and half a surrogate pair. Real
    # producers write all three, and a comment must not escape moderation because of them.
    try:
        return json.loads(value.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UnreadableRecord("invalid_utf8") from None
    except ValueError:
        raise UnreadableRecord("invalid_json") from None


def _follow(document: Any, path: list[str]) -> Any:
    for name in path:
        if not isinstance(document, dict):
            return None
        document = document.get(name)
    return document


def _as_id(value: Any) -> CommentId | None:
    if type(value) is int:
        return value
    if type(value) is float:
        return value if math.isfinite(value) else None
    if value is None or value == "":
        return None
    name = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    if len(name) > MAX_ID_LENGTH:
        raise UnreadableRecord("id_too_long")
    # Half a surrogate pair cannot be written as UTF-8.
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def _id_from_key(record: ConsumerRecord) -> str:
    key: bytes | None = record.key
    if not key:
        return origin(record)
    try:
        return key.decode()
    except UnicodeDecodeError:
        return key.hex()

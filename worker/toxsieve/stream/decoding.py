"""Reads a comment from a Kafka record."""

import json
import math
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from uuid import UUID

import msgspec
from aiokafka import ConsumerRecord

from toxsieve.errors import SettingsError
from toxsieve.records import CommentId
from toxsieve.settings import WorkerSettings
from toxsieve.stream.unreadable import UnreadableRecord, origin

if TYPE_CHECKING:
    from toxsieve.stream.schemas import SchemaRegistry

# A verdict repeats both the id and the key, and must still fit in a Kafka record.
MAX_ID_LENGTH = 10_000
# Parsed JSON can take twenty times the memory of its bytes.
MAX_VALUE_BYTES = 8 * 2**20
# Schema Registry framing is a zero byte, then the schema's id in four.
FRAME_BYTES = 5

_decode_json = msgspec.json.Decoder().decode


class Comment(msgspec.Struct):
    record: ConsumerRecord
    id: CommentId
    text: str
    community: str | None
    document: dict[str, Any]


class CommentDecoder:
    def __init__(self, settings: WorkerSettings) -> None:
        self.schemas = _schema_registry(settings)
        self._id_path = settings.id_field.split(".")
        self._text_path = settings.text_field.split(".")
        self._community_path = settings.community_field.split(".")

    def decode(self, record: ConsumerRecord) -> Comment:
        """For a record that is not a tombstone. Raises UnreadableRecord or SchemasUnavailable."""
        value = record.value
        if len(value) > MAX_VALUE_BYTES:
            raise UnreadableRecord("record_too_large")
        if record.serialized_key_size > MAX_ID_LENGTH:
            raise UnreadableRecord("key_too_long")
        try:
            framed = len(value) > FRAME_BYTES and value[0] == 0
            document = self._unframe(value) if framed else _parse(value)
            if not isinstance(document, dict):
                raise UnreadableRecord("not_an_object")
            comment_id = _as_id(follow(document, self._id_path))
        except RecursionError:
            raise UnreadableRecord("nested_too_deep") from None
        text = follow(document, self._text_path)
        if not isinstance(text, str):
            raise UnreadableRecord("missing_text" if text is None else "text_not_a_string")
        if comment_id is None:
            comment_id = _id_from_key(record)
        community = follow(document, self._community_path)
        community = str(community) if isinstance(community, (str, int)) else None
        return Comment(record, comment_id, text, community, document)

    def _unframe(self, value: bytes) -> Any:
        schema_id, payload = int.from_bytes(value[1:FRAME_BYTES]), value[FRAME_BYTES:]
        if self.schemas is None:
            raise UnreadableRecord("needs_schema_registry")
        schema = self.schemas.avro_schema(schema_id)
        return _parse(payload) if schema is None else self.schemas.read_avro(schema, payload)


def _schema_registry(settings: WorkerSettings) -> "SchemaRegistry | None":
    if settings.schema_registry_url is None:
        return None
    if not (find_spec("fastavro") and find_spec("httpx")):
        raise SettingsError(
            "--schema-registry-url needs an extra: pip install '.[schema-registry]'"
        )
    from toxsieve.stream.schemas import SchemaRegistry

    return SchemaRegistry(settings.schema_registry_url, settings)


def _parse(value: bytes) -> Any:
    try:
        return _decode_json(value)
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


def follow(document: Any, path: list[str]) -> Any:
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
    if isinstance(value, (str, UUID)):
        name = str(value)
    else:  # Avro has types that JSON lacks.
        name = json.dumps(value, separators=(",", ":"), default=str)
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

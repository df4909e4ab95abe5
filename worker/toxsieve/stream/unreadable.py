"""Why a record goes to the dead-letter topic."""

from typing import Literal

from aiokafka import ConsumerRecord

from toxsieve.errors import ToxsieveError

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
    "needs_schema_registry",
    "unknown_schema",
    "unsupported_schema",
    "invalid_avro",
    "model_error",
]

_ADVICE: dict[Cause, str] = {
    "missing_text": "check --text-field",
    "text_not_a_string": "check --text-field",
    "needs_schema_registry": "set --schema-registry-url",
    "unknown_schema": "check --schema-registry-url",
    "model_error": "roll the model back",
}


class UnreadableRecord(Exception):
    """The record belongs on the dead-letter topic."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


class SchemasUnavailable(ToxsieveError):
    """The Schema Registry does not answer. The record is not at fault: try it again."""


def origin(record: ConsumerRecord) -> str:
    return f"{record.topic}:{record.partition}:{record.offset}"


def advice(cause: Cause) -> str:
    """What to mend when most records have this cause."""
    return _ADVICE.get(cause, "check --input-topic and what its producers write")

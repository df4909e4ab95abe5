"""Perspective's requests, as its clients really send them."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from toxsieve.http.bodies import Refusal

Record = TypeVar("Record")

MAX_TEXT_BYTES = 20 * 1024
LABEL_OF = {
    "TOXICITY": "toxicity",
    "SEVERE_TOXICITY": "severe_toxicity",
    "IDENTITY_ATTACK": "identity_attack",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
}
_SNAKE = re.compile(r"_([a-z])")

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Camel(msgspec.Struct, rename="camel"):
    pass


class TextEntry(Camel):
    text: str = ""
    type: Literal["TEXT_TYPE_UNSPECIFIED", "PLAIN_TEXT", "HTML"] = "PLAIN_TEXT"


class AttributeOptions(Camel):
    score_type: Literal["SCORE_TYPE_UNSPECIFIED", "PROBABILITY"] = "PROBABILITY"
    score_threshold: float = 0.0


# Google's JSON leaves out a zero, so a misspelt field would otherwise read as "harmless".
class Score(Camel, forbid_unknown_fields=True):
    value: Probability = 0.0
    type: str = "PROBABILITY"


class AttributeScore(Camel):
    summary_score: Score | None = None


class Request(Camel, kw_only=True):
    comment: TextEntry = msgspec.field(default_factory=TextEntry)
    languages: list[str] | str = []
    client_token: str = ""
    community_id: str | int = ""


class AnalyzeRequest(Request):
    requested_attributes: dict[str, AttributeOptions | None] = {}
    span_annotations: bool = False
    drop_unsupported_attributes: bool = False


class SuggestRequest(Request):
    attribute_scores: dict[str, AttributeScore] = {}


def parse(body: Any, kind: type[Record]) -> Record:
    """Takes snake_case names, null for a default, and booleans and numbers as strings."""
    try:
        return msgspec.convert(_in_camel_case(body, depth=4), kind, strict=False)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise Refusal(400, f"Invalid request: {error}") from None


def checked_text(request: Request) -> str:
    if not (text := request.comment.text).strip():
        raise empty_comment()
    if len(text.encode(errors="surrogatepass")) > MAX_TEXT_BYTES:
        raise Refusal(400, f"Comment text is over {MAX_TEXT_BYTES} bytes.", "COMMENT_TOO_LONG")
    return text


def empty_comment() -> Refusal:
    return Refusal(400, "Comment must be non-empty.", "COMMENT_EMPTY")


def label_of(attribute: str) -> str | None:
    return LABEL_OF.get(attribute.partition("@")[0])


def _in_camel_case(value: Any, depth: int) -> Any:
    if not (depth and isinstance(value, dict)):
        return value
    return {
        _SNAKE.sub(lambda letter: letter[1].upper(), name): _in_camel_case(field, depth - 1)
        for name, field in value.items()
        if field is not None or name.isupper()
    }

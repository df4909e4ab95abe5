"""Perspective's `comments:analyze` and `comments:suggestscore`."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from hashlib import sha256
from typing import Any

from aiohttp import web

from toxsieve.http.batching import Batcher, Job
from toxsieve.http.bodies import Refusal, json_response, read_json
from toxsieve.http.perspective_records import (
    AnalyzeRequest,
    AttributeOptions,
    Request,
    SuggestRequest,
    checked_text,
    empty_comment,
    label_of,
    parse,
)
from toxsieve.records import TOXICITY
from toxsieve.text.language import ENGLISH, other_language
from toxsieve.text.prepare import prepare

ANALYZE, SUGGEST = "/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"
_STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}

SendFeedback = Callable[[dict[str, Any]], Awaitable[None]]


async def analyze(batcher: Batcher, request: web.Request) -> web.Response:
    asked = parse(await read_json(request), AnalyzeRequest)
    text = checked_text(asked)
    if not asked.requested_attributes:
        raise Refusal(400, "Missing requested_attributes.", "NO_REQUESTED_ATTRIBUTES")
    job = Job([text], [0], [str(asked.community_id) or None], asked.span_annotations)
    (verdict,), moderator = await batcher.score(job)
    if (scores := verdict["scores"]) is None:
        raise empty_comment()

    detected = await _detected(text, moderator.languages, verdict["action"] == "allow")
    languages = _requested(asked) or [detected]
    spoken = {re.split("[-_]", code)[0].lower() for code in _requested(asked)}
    # Another language gets no clean score, whatever the client says. As filler it hides nothing.
    if not verdict["flagged"]:
        spoken.add(detected)
    unknown = sorted(spoken - set(moderator.languages)) if moderator.languages else []
    spans = [
        (_utf16(text, each["start"]), _utf16(text, each["end"]), each["scores"])
        for each in verdict.get("sentences", [])
    ] or [(0, _utf16(text, len(text)), scores)]

    found = {}
    for name, given in asked.requested_attributes.items():
        label, least = label_of(name), (given or AttributeOptions()).score_threshold
        if label not in scores or unknown:
            if asked.drop_unsupported_attributes:
                continue
            raise _unsupported(name, unknown if label in scores else [])
        summary = _score(scores, label, moderator.base_rate)
        parts = [
            {"begin": begin, "end": end, "score": _score(each, label, moderator.base_rate)}
            for begin, end, each in spans
        ]
        if summary["value"] >= least:
            kept = [part for part in parts if part["score"]["value"] >= least]  # type: ignore[index]
            found[name] = {"summaryScore": summary, "spanScores": kept}
    answer = {"attributeScores": found, "languages": languages, "detectedLanguages": [detected]}
    return json_response(answer | {"clientToken": asked.client_token})


async def suggest(send: SendFeedback | None, request: web.Request) -> web.Response:
    if send is None:
        raise Refusal(400, "Suggested scores go to Kafka, and this server has no --brokers.")
    asked = parse(await read_json(request), SuggestRequest)
    text = checked_text(asked).encode(errors="replace").decode()
    if not await asyncio.to_thread(prepare, text):
        raise empty_comment()
    labels = {}
    for name, given in asked.attribute_scores.items():
        if (label := label_of(name)) is None:
            raise _unsupported(name, [])
        if given.summary_score is not None:
            labels[label] = given.summary_score.value
    # Each subtype is a kind of toxicity, so its presence says that much. Its absence does not.
    toxic = labels.pop(TOXICITY, max((v for v in labels.values() if v >= 0.5), default=None))
    if toxic is None:
        raise Refusal(400, "attributeScores needs a summaryScore for TOXICITY.")
    # Named by its text, so that a later suggestion for the same comment replaces this one.
    comment_id = sha256(text.encode()).hexdigest()[:32]
    await send({"id": comment_id, "text": text, "toxic": toxic, **labels})
    return json_response(
        {
            "clientToken": asked.client_token,
            "detectedLanguages": [await _detected(text, [ENGLISH], is_known=False)],
            "requestedLanguages": _requested(asked),
        }
    )


def error_body(refusal: Refusal) -> dict[str, Any]:
    kind = {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"}
    error = {
        "code": refusal.status,
        "message": str(refusal),
        "status": _STATUS_NAMES.get(refusal.status, "INVALID_ARGUMENT"),
        "details": [kind | {"errorType": refusal.kind}],
    }
    return {"error": error}


def half_toxic(scores: dict[str, float], label: str, base_rate: float) -> float:
    """The score as it would be where half of all comments are toxic, as in Perspective's data."""
    toxicity = scores[TOXICITY]
    toxic, harmless = toxicity * (1 - base_rate), (1 - toxicity) * base_rate
    # A subtype is the toxicity times its share of toxic comments, and the share stays.
    return round(toxic / (toxic + harmless) * scores[label] / toxicity, 5) if toxicity else 0.0


def _score(scores: dict[str, float], label: str, base_rate: float) -> dict[str, Any]:
    return {"value": half_toxic(scores, label, base_rate), "type": "PROBABILITY"}


def _requested(asked: Request) -> list[str]:
    codes = [asked.languages] if isinstance(asked.languages, str) else asked.languages
    return list(filter(None, codes))


async def _detected(text: str, known: Sequence[str], is_known: bool) -> str:
    if is_known and len(known) == 1:
        return known[0]
    usual = ENGLISH if ENGLISH in known or not known else known[0]
    return await asyncio.to_thread(lambda: other_language(prepare(text), [usual])) or usual


def _utf16(text: str, characters: int) -> int:
    return len(text[:characters].encode("utf-16-le", "surrogatepass")) // 2


def _unsupported(attribute: str, languages: list[str]) -> Refusal:
    if languages:
        message = (
            f"Attribute {attribute} does not support request languages: {', '.join(languages)}"
        )
        return Refusal(400, message, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE")
    return Refusal(400, f"Unknown requested attribute: {attribute[:100]}")

"""Our own endpoint, and its OpenAPI description."""

from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from aiohttp import web

from toxsieve.http.batching import Batcher, Job
from toxsieve.http.bodies import Refusal, json_response, read_json
from toxsieve.records import CommentId, Verdict

PATH = "/v1/score"
MOST_COMMENTS = 1_000


class Comment(msgspec.Struct):
    """A comment, as on the Kafka topic. Without an id, it gets its place in the request."""

    text: str
    id: CommentId | None = None
    community: str | int | None = None


Body = Comment | Annotated[list[Comment], msgspec.Meta(max_length=MOST_COMMENTS)]


async def score(batcher: Batcher, request: web.Request) -> web.Response:
    try:
        body = msgspec.convert(await read_json(request), Body)
        explain = msgspec.convert(request.query.get("explain", False), bool, strict=False)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise Refusal(400, f"the request is not valid: {error}") from None
    comments = body if isinstance(body, list) else [body]
    job = Job(
        [comment.text for comment in comments],
        [place if comment.id is None else comment.id for place, comment in enumerate(comments)],
        [None if comment.community is None else str(comment.community) for comment in comments],
        explain,
    )
    verdicts, _ = await batcher.score(job)
    return json_response(verdicts if isinstance(body, list) else verdicts[0])


def openapi() -> dict[str, Any]:
    (body, one, many), schemas = msgspec.json.schema_components(
        [Body, Verdict, list[Verdict]], ref_template="#/components/schemas/{name}"
    )

    def content(schema: object) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema}}}

    error = content({"type": "object", "properties": {"error": {"type": "string"}}})
    refusals = {
        "400": "The request is not valid.",
        "401": "The API key is missing or wrong.",
        "413": "The body is too large.",
        "429": "The server is overloaded: try again.",
    }
    operation = {
        "operationId": "score",
        "summary": "A verdict for one comment, or a list of verdicts for a list.",
        "parameters": [
            {
                "name": "explain",
                "in": "query",
                "description": "Add each sentence's scores.",
                "schema": {"type": "boolean", "default": False},
            }
        ],
        "requestBody": {"required": True, **content(body)},
        "responses": {
            "200": {"description": "The verdicts.", **content({"oneOf": [one, many]})},
            **{status: {"description": text, **error} for status, text in refusals.items()},
        },
        "security": [{}, {"key": []}],
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "toxsieve", "version": version("toxsieve")},
        "paths": {PATH: {"post": operation}},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }

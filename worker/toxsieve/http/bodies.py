"""Reads a request's JSON, and the faults that any endpoint may find in a request."""

import json
from typing import Any

import msgspec
from aiohttp import web

MAX_BODY_BYTES = 2 * 2**20


class Refusal(Exception):
    """Becomes an error response, in the shape of the API that was called."""

    def __init__(self, status: int, message: str, kind: str = "INVALID_REQUEST") -> None:
        super().__init__(message)
        self.status = status
        # Perspective's name for it.
        self.kind = kind


async def read_json(request: web.Request) -> Any:
    too_large = Refusal(413, f"the body is over {MAX_BODY_BYTES:,} bytes", "COMMENT_TOO_LONG")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        # The standard parser, because a client that cuts a string leaves half a surrogate pair.
        return json.loads(await request.read())
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (ValueError, RecursionError, web.RequestPayloadError, ConnectionError):
        raise Refusal(400, "the body is not valid JSON in UTF-8") from None


def json_response(content: object, status: int = 200) -> web.Response:
    try:
        body = msgspec.json.encode(content)
    except UnicodeEncodeError:  # Half a surrogate pair, echoed from the request.
        body = json.dumps(content).encode()
    return web.Response(body=body, status=status, content_type="application/json")

"""Which path does what, who may call it, and how a refusal is worded."""

import hmac
import logging
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Counter, generate_latest

from toxsieve.http import discovery, native, perspective
from toxsieve.http.batching import Batcher, Overloaded
from toxsieve.http.bodies import MAX_BODY_BYTES, Refusal, json_response

log = logging.getLogger(__name__)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

REQUESTS = Counter("toxsieve_http_requests", "Calls to the APIs.", ["path", "status"])

_PAGE = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
_SCRIPT = re.findall(r"(?s)<script>(.*)</script>", _PAGE)[0]
_SCRIPT_HASH = b64encode(sha256(_SCRIPT.encode()).digest()).decode()
_PAGE_POLICY = (
    f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; "
    "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'"
)


def make_app(
    batcher: Batcher, key: str | None, send: perspective.SendFeedback | None
) -> web.Application:
    def api(path: str, handle: Handler) -> web.RouteDef:
        async def guarded(request: web.Request) -> web.StreamResponse:
            try:
                _check_key(request, key, always=path == perspective.SUGGEST)
                if batcher.is_full:
                    raise Overloaded
                response = await handle(request)
            except Overloaded:
                response = _refuse(path, Refusal(429, "the server is overloaded: try again"))
                response.headers["Retry-After"] = "1"
            except Refusal as refusal:
                response = _refuse(path, refusal)
            except Exception as error:
                # Its message may quote a comment.
                log.error("A request failed with %s", type(error).__name__)
                response = _refuse(path, Refusal(500, "the server failed on this request"))
            REQUESTS.labels(path, response.status).inc()
            return response

        return web.post(path, guarded, expect_handler=_invite_body)

    pages: dict[str, Handler] = {"/": _page, "/openapi.json": _openapi, discovery.PATH: _discovery}
    pages |= {"/metrics": _metrics, "/healthz": _ok, "/readyz": _ok}
    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.add_routes(
        [
            api(native.PATH, partial(native.score, batcher)),
            api(perspective.ANALYZE, partial(perspective.analyze, batcher)),
            api(perspective.SUGGEST, partial(perspective.suggest, send)),
            *(web.get(path, page, expect_handler=_invite_body) for path, page in pages.items()),
        ]
    )
    return app


async def _invite_body(request: web.Request) -> None:
    """aiohttp's own answer to `Expect` would ask for a body of any size."""
    is_asking = request.headers["Expect"].lower() == "100-continue"
    if is_asking and request.transport and (request.content_length or 0) <= MAX_BODY_BYTES:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")


def _check_key(request: web.Request, key: str | None, *, always: bool) -> None:
    if key is None:
        if always:
            raise Refusal(403, "Suggested scores train the model, so they need TOXSIEVE_API_KEY.")
        return
    offered = (
        re.sub("(?i)^bearer +", "", request.headers.get("Authorization", "")),
        request.headers.get("X-Goog-Api-Key", ""),
        request.query.get("key", ""),
    )
    if not any(
        hmac.compare_digest(each.encode(errors="replace"), key.encode()) for each in offered
    ):
        raise Refusal(401, "the API key is missing or wrong")


def _refuse(path: str, refusal: Refusal) -> web.Response:
    body = {"error": str(refusal)} if path == native.PATH else perspective.error_body(refusal)
    return json_response(body, refusal.status)


async def _page(_: web.Request) -> web.Response:
    headers = {"Content-Security-Policy": _PAGE_POLICY}
    return web.Response(text=_PAGE, content_type="text/html", headers=headers)


async def _openapi(_: web.Request) -> web.Response:
    return json_response(native.openapi())


async def _discovery(request: web.Request) -> web.Response:
    # Behind a proxy that ends TLS, the client must not be sent back to plain HTTP with its key.
    scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else request.scheme
    return json_response(discovery.discovery(f"{scheme}://{request.host}/"))


async def _metrics(_: web.Request) -> web.Response:
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


async def _ok(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")

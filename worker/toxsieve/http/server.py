"""Starts and stops the server."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack

from aiohttp import web

from toxsieve.errors import SettingsError
from toxsieve.http.batching import Batcher
from toxsieve.http.feedback import feedback_sender
from toxsieve.http.routes import make_app
from toxsieve.scoring.live import LiveModel
from toxsieve.settings import BrokerSettings, HttpSettings

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 8


async def serve(
    settings: HttpSettings, live: LiveModel, broker: BrokerSettings, feedback_topic: str
) -> None:
    """Until SIGTERM or SIGINT, after which it finishes the requests that it has."""
    # Its notes on a malformed request quote the request, with any key or comment in it.
    logging.getLogger("aiohttp.server").addFilter(_without_the_request)
    stopped = asyncio.Event()
    async with AsyncExitStack() as stack:
        send = None
        if broker.brokers:
            send = await stack.enter_async_context(feedback_sender(broker, feedback_topic))
        stack.enter_context(live.watching())
        app = make_app(Batcher(lambda: live.serving.moderator), settings.checked_key(), send)
        # An access log would hold the key, which Google's clients put in the URL.
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=1024).start()
        except OSError as error:
            place = f"{settings.host}:{settings.port}"
            raise SettingsError(f"cannot listen on {place}: {error.strerror}") from None
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        moderator, url = live.serving.moderator, f"http://{host}:{runner.addresses[0][1]}/"
        log.info("Serving model %s on %s at %s", moderator.model, moderator.device, url)
        await stopped.wait()


def _without_the_request(record: logging.LogRecord) -> bool:
    if record.exc_info and record.exc_info[0]:
        record.msg, record.args = "A request failed with %s", (record.exc_info[0].__name__,)
        record.exc_info = None
    return True

"""Serves /metrics, /healthz and /readyz, on a thread that answers even if the worker hangs."""

import logging
import socket
import threading
import time
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from toxsieve.errors import SettingsError

log = logging.getLogger(__name__)


class Health:
    def __init__(self, stall_seconds: float) -> None:
        # What /readyz waits for, if anything.
        self.awaiting: str | None = "the model"
        self._stall_seconds = stall_seconds
        self._well_at = time.monotonic()

    def keep_well(self) -> None:
        """Call it on progress, and regularly while there is nothing to do."""
        self._well_at = time.monotonic()

    def complaints(self) -> dict[str, str | None]:
        seconds = time.monotonic() - self._well_at
        stalled = seconds > self._stall_seconds
        return {
            "/healthz": f"no progress for {seconds:.0f} seconds" if stalled else None,
            "/readyz": self.awaiting and f"waiting for {self.awaiting}",
        }


def serve_status(host: str, port: int, health: Health) -> None:
    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path, complaints = self.path.partition("?")[0], health.complaints()
            if path == "/metrics":
                super().do_GET()
            elif path not in complaints:
                self._answer(HTTPStatus.NOT_FOUND, "try /metrics, /healthz or /readyz")
            elif complaint := complaints[path]:
                self._answer(HTTPStatus.SERVICE_UNAVAILABLE, complaint)
            else:
                self._answer(HTTPStatus.OK, "ok")

        def _answer(self, status: HTTPStatus, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: object) -> None:
            log.debug("A status request failed", exc_info=True)  # As when a prober hangs up.

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise SettingsError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, name="status", daemon=True).start()
    log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)

"""The installed `toxsieve serve`, run as a user would run it."""

import http.client
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.client import wait_until
from tests.support.worker import ROOT, TOXSIEVE, default_environment


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def call(self, path: str, body=None, headers=None):
        """The status and the answer, parsed if it is JSON."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, content, headers or {})
            response = connection.getresponse()
            is_json = "json" in response.getheader("Content-Type", "")
            return response.status, json.load(response) if is_json else response.read().decode()


@contextmanager
def running_server(
    folder: Path, *flags: str, key: str = "", program=(TOXSIEVE,)
) -> Iterator[Server]:
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*program, "serve", "--port=0", *flags],
            cwd=ROOT,
            stdout=output,
            stderr=output,
            env=default_environment() | {"TOXSIEVE_API_KEY": key},
        )

    def listening():
        assert process.poll() is None, log.read_text()
        return re.search(r"http://127\.0\.0\.1:(\d+)/", log.read_text())

    try:
        wait_until(listening, "the server listened")
        yield Server(process, int(listening()[1]), log)
    finally:
        process.kill()
        process.wait()

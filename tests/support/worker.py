"""The installed `toxsieve` command, run as a user would run it."""

import json
import os
import re
import subprocess
import sysconfig
import urllib.request
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import PATIENCE_SECONDS, Client, KeyAndValue, wait_until

TOXSIEVE = Path(sysconfig.get_path("scripts"), "toxsieve")


def default_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("TOXSIEVE_")}


def comment(comment_id: object, text: str, key: bytes | None = None) -> KeyAndValue:
    return key, json.dumps({"id": comment_id, "text": text}).encode()


class Worker:
    """A worker process, with both its output streams in one log file."""

    def __init__(self, flags: Iterable[str], log: Path) -> None:
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [TOXSIEVE, "worker", *flags],
                stdout=output,
                stderr=output,
                env=default_environment(),
            )

    def log(self) -> str:
        return self._log.read_text()

    def last_logged_at(self) -> float:
        return self._log.stat().st_mtime

    def wait_until(self, condition, what: str) -> None:
        """Fails at once, with the log, if the worker dies first."""

        def met() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"the worker ended before {what}:\n{self.log()}")
            return condition()

        wait_until(met, what)

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        self.wait_until(lambda: re.search(pattern, self.log()), f"it logged '{pattern}'")
        return re.search(pattern, self.log())

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the matching series. The worker needs --metrics-port."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.metrics_page())
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def metrics_page(self) -> str:
        url = self.wait_for_log(r"http://127\.0\.0\.1:\d+/metrics")[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=PATIENCE_SECONDS) as response:
            return response.read().decode()

    def exit_status(self) -> int:
        return self.process.wait(PATIENCE_SECONDS)

    def terminate(self) -> int:
        self.process.terminate()
        return self.exit_status()

    def peak_memory(self) -> int:
        """The most resident memory that the worker has held, in bytes. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Deployment:
    """Topics and a group that no other test shares, and the workers started on them."""

    def __init__(self, client: Client, folder: Path) -> None:
        self.client = client
        self.group = uuid.uuid4().hex[:8]
        self.comments = f"{self.group}-comments"
        self.flags = f"{self.group}-flags"
        self.dead_letters = f"{self.group}-dead"
        self._folder = folder
        self._workers: list[Worker] = []

    def start_worker(self, *flags: str) -> Worker:
        own = {
            "--brokers": self.client.address,
            "--group": self.group,
            "--input-topic": self.comments,
            "--output-topic": self.flags,
            "--dead-letter-topic": self.dead_letters,
        }
        log = self._folder / f"worker-{self.group}-{len(self._workers)}.log"
        self._workers.append(Worker([*map("=".join, own.items()), *flags], log))
        return self._workers[-1]

    def send(self, records: Iterable[KeyAndValue], **options: Any) -> None:
        self.client.produce(self.comments, records, **options)

    def committed(self) -> int:
        return self.client.committed(self.group, self.comments)

    def drain(self, worker: Worker) -> None:
        """Waits until the group has committed all that was sent."""
        total = self.client.size(self.comments)
        worker.wait_until(lambda: self.committed() == total, "the backlog was committed")

    def verdicts(self) -> list[dict[str, Any]]:
        return [json.loads(message.value()) for message in self.client.read(self.flags)]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()

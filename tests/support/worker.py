"""The installed `toxsieve` command, run as a user would run it."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import urllib.error
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import PATIENCE_SECONDS, Client, KeyAndValue, wait_until
from tests.support.ports import http

TOXSIEVE = Path(sysconfig.get_path("scripts"), "toxsieve")
RIGGED = (sys.executable, "-m", "tests.support.rigged")
PLAIN = "Thanks for the report on the new bridge, which I cross on most days of the week."
ROOT = Path(__file__).parents[2]


def default_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("TOXSIEVE_")}


def comment(comment_id: object, text: str, key: bytes | None = None) -> KeyAndValue:
    return key, json.dumps({"id": comment_id, "text": text}).encode()


def backlog(numbers: Iterable[int]) -> Iterable[KeyAndValue]:
    """A plain comment for each id, under one of 50 keys."""
    return (comment(number, PLAIN, key=b"thread-%d" % (number % 50)) for number in numbers)


class Worker:
    """A worker process, with both its output streams in one log file."""

    def __init__(self, command: Iterable[object], log: Path, variables: dict[str, str]) -> None:
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdout=output,
                stderr=output,
                cwd=ROOT,
                env=default_environment() | variables,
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

    def wait_for_metric(self, name: str, at_least: float = 1, **labels: str) -> None:
        self.wait_until(lambda: self.metric(name, **labels) >= at_least, f"{name} rose")

    def metrics_page(self) -> str:
        return self.get("/metrics")[1]

    def status_address(self) -> str:
        return self.wait_for_log(r"http://(127\.0\.0\.1:\d+)/metrics")[1]

    def get(self, path: str) -> tuple[int, str]:
        try:
            response = http.open(f"http://{self.status_address()}{path}", timeout=PATIENCE_SECONDS)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def exit_status(self) -> int:
        return self.process.wait(PATIENCE_SECONDS)

    def terminate(self) -> int:
        self.process.terminate()
        return self.exit_status()

    def peak_memory(self) -> int:
        """The most resident memory that the worker has held, in bytes. Linux only."""
        return self.memory("VmHWM")

    def memory(self, figure: str = "VmRSS") -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{figure}:\s*(\d+) kB", status)[1]) * 1024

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
        self.samples = f"{self.group}-samples"
        self.feedback = f"{self.group}-feedback"
        self._folder = folder
        self._workers: list[Worker] = []

    def variables(self) -> dict[str, str]:
        return {
            "TOXSIEVE_BROKERS": self.client.address,
            "TOXSIEVE_GROUP": self.group,
            "TOXSIEVE_INPUT_TOPIC": self.comments,
            "TOXSIEVE_OUTPUT_TOPIC": self.flags,
            "TOXSIEVE_DEAD_LETTER_TOPIC": self.dead_letters,
            "TOXSIEVE_SAMPLES_TOPIC": self.samples,
            "TOXSIEVE_FEEDBACK_TOPIC": self.feedback,
        }

    def start_worker(
        self, *flags: str, program: Iterable[object] = (TOXSIEVE,), **variables: str
    ) -> Worker:
        return self.start([*program, "worker", *flags], **variables)

    def run(self, *arguments: str, **variables: str) -> tuple[int, str]:
        """The status and the output of another of `toxsieve`'s commands."""
        command = self.start([TOXSIEVE, *arguments], **variables)
        return command.exit_status(), command.log()

    def start(self, command: Iterable[object], **variables: str) -> Worker:
        log = self._folder / f"worker-{self.group}-{len(self._workers)}.log"
        self._workers.append(Worker(command, log, self.variables() | variables))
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

    def ids(self) -> list[Any]:
        """Every verdict's id, sorted, with repeats."""
        return sorted(json.loads(message.value())["id"] for message in self.client.read(self.flags))

    def wait_for_verdicts(self, worker: Worker, more: int) -> None:
        wanted = self.client.size(self.flags) + more
        worker.wait_until(lambda: self.client.size(self.flags) >= wanted, "more verdicts")

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()

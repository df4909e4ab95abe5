"""Times a worker as it drains a backlog from real Kafka."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.client import Client
from tests.support.kafka import real_kafka
from tests.support.worker import Deployment, Worker, comment

# Seldom, because asking takes time from the cores under test.
POLL_SECONDS = 2


@dataclass(frozen=True)
class Drained:
    seconds: float
    escalated_share: float
    peak_bytes: int
    missing: int
    repeated: int
    model: str


def drain(texts: Sequence[str], backlog: int, partitions: int, flags: Sequence[str]) -> Drained:
    with (
        real_kafka() as address,
        TemporaryDirectory() as folder,
        closing(Deployment(Client(address), Path(folder))) as deployment,
    ):
        client = deployment.client
        client.create_topic(deployment.comments, partitions)
        # The broker stamps each verdict, so that the worker's clock is not what stops the watch.
        client.create_topic(
            deployment.flags, partitions, {"message.timestamp.type": "LogAppendTime"}
        )
        deployment.send(comment(n, texts[n % len(texts)], b"%d" % n) for n in range(backlog))

        worker = deployment.start_worker(*flags)
        # The watch starts when the worker has its partitions, before its first fetch.
        worker.wait_for_log(r"Reading \d+ partitions")
        started = worker.last_logged_at()
        _wait_for_commits(deployment, worker, backlog)
        peak_bytes = worker.peak_memory()
        worker.terminate()

        ids, stages, finished = Counter(), Counter(), started
        for message in client.read(deployment.flags):
            verdict = json.loads(message.value())
            ids[verdict["id"]] += 1
            stages[verdict["stage"]] += 1
            finished = max(finished, message.timestamp()[1] / 1000)
    return Drained(
        seconds=finished - started,
        escalated_share=stages["ensemble"] / stages.total(),
        peak_bytes=peak_bytes,
        missing=len(set(range(backlog)) - ids.keys()),
        repeated=ids.total() - len(ids),
        model=verdict["model"],
    )


def _wait_for_commits(deployment: Deployment, worker: Worker, backlog: int) -> None:
    """Fails on a stall, however long the whole backlog takes."""
    committed = 0
    while committed < backlog:
        time.sleep(POLL_SECONDS)
        worker.wait_until(lambda done=committed: deployment.committed() > done, "the next commit")
        committed = deployment.committed()

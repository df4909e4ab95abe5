"""What the Kafka benchmarks share: a broker with topics, comments to send, and the accounts."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.client import Client
from tests.support.kafka import Cluster, kafka_cluster
from tests.support.worker import Deployment, Worker
from toxsieve.demo.samples import SAMPLES
from toxsieve.errors import ToxsieveError
from toxsieve.tables import open_table

# Seldom, because asking takes time from the cores under test.
POLL_SECONDS = 2


@contextmanager
def site(partitions: int = 4, brokers: int = 1) -> Iterator[tuple[Deployment, Cluster, Path]]:
    """Topics on a fresh cluster, and a folder for the run."""
    with (
        kafka_cluster(brokers) as cluster,
        TemporaryDirectory() as folder,
        closing(Deployment(Client(cluster.address), Path(folder))) as deployment,
    ):
        make_topics(deployment, partitions)
        yield deployment, cluster, Path(folder)


def make_topics(deployment: Deployment, partitions: int) -> None:
    deployment.client.create_topic(deployment.comments, partitions)
    # The broker stamps each verdict, so that the worker's clock is not what stops the watch.
    stamped = {"message.timestamp.type": "LogAppendTime"}
    deployment.client.create_topic(deployment.flags, partitions, stamped)


def read_texts(file: str | None) -> list[str]:
    """A table's comments, or the demo's."""
    if file is None:
        return list(SAMPLES)
    try:
        with open_table(file) as table:
            return [row.text for row in table if row.text]
    except ToxsieveError as error:
        sys.exit(str(error))


def stamped_verdicts(deployment: Deployment) -> Iterator[tuple[float, dict[str, Any]]]:
    for message in deployment.client.read(deployment.flags):
        yield message.timestamp()[1] / 1000, json.loads(message.value())


def wait_for_commits(deployment: Deployment, worker: Worker) -> None:
    """Fails on a stall, however long the whole backlog takes."""
    committed, total = 0, deployment.client.size(deployment.comments)
    while committed < total:
        time.sleep(POLL_SECONDS)
        worker.wait_until(lambda done=committed: deployment.committed() > done, "the next commit")
        committed = deployment.committed()


def settle_accounts(deployment: Deployment, sent: int, *, repeats_allowed: bool = False) -> None:
    """Compares the ids out with the ids in, and exits if they differ."""
    ids = Counter(deployment.ids())
    missing, repeated = len(set(range(sent)) - ids.keys()), ids.total() - len(ids)
    report("Ids", f"{sent:,} sent, {missing} missing, {repeated:,} repeated")
    if missing or (repeated and not repeats_allowed):
        sys.exit("The ids out are not the ids in.")


def report(name: str, value: str) -> None:
    print(f"{name:<12} {value}", flush=True)

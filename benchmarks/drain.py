"""Times workers as they drain a backlog from real Kafka."""

import json
import re
import signal
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.rig import report, site, wait_for_commits
from tests.support.worker import TOXSIEVE, Worker, comment

Program = Sequence[object]


@dataclass(frozen=True)
class Drained:
    seconds: float
    escalated_share: float
    peak_bytes: int
    missing: int
    repeated: int
    model: str

    def require_every_id_once(self) -> None:
        report("Ids", f"{self.missing} missing, {self.repeated} repeated")
        if self.missing or self.repeated:
            sys.exit("The ids out are not the ids in.")


def drain(
    texts: Sequence[str],
    backlog: int,
    partitions: int,
    flags: Sequence[str],
    programs: Sequence[Program] = ((TOXSIEVE,),),
) -> Drained:
    """Starts a worker for each program, all in one group."""
    with site(partitions) as (deployment, _, _):
        # They wait, frozen, with their partitions, so that starting and joining are not timed.
        flags = ["--session-timeout-ms=600000", *flags]
        workers = [deployment.start_worker(*flags, program=program) for program in programs]
        _wait_for_shares(workers, partitions)
        _signal(workers, signal.SIGSTOP)
        deployment.send(comment(n, texts[n % len(texts)], b"%d" % n) for n in range(backlog))
        started = time.time()
        _signal(workers, signal.SIGCONT)
        wait_for_commits(deployment, workers[0])
        peak_bytes = max(worker.peak_memory() for worker in workers)

        ids, stages, finished = Counter(), Counter(), started
        for message in deployment.client.read(deployment.flags):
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


def _wait_for_shares(workers: Sequence[Worker], partitions: int) -> None:
    def held(worker: Worker) -> int:
        return int(["0", *re.findall(r"Reading (\d+) partitions", worker.log())][-1])

    def shared() -> bool:
        return all(map(held, workers)) and sum(map(held, workers)) == partitions

    workers[-1].wait_until(shared, "the partitions were shared")
    time.sleep(1)  # For each to find its offsets.


def _signal(workers: Sequence[Worker], number: int) -> None:
    for worker in workers:
        worker.process.send_signal(number)

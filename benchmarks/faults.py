"""Seeded random faults against real workers and brokers, under traffic. Fails if an id is lost.

Run it from the repository's root: python -m benchmarks.faults
"""

import argparse
import random
import signal
import sys
import time
from collections import Counter

from benchmarks.rig import read_texts, report, settle_accounts, site, wait_for_commits
from tests.support.feeder import Feeder
from tests.support.kafka import Cluster
from tests.support.worker import Deployment, Worker

SESSION_SECONDS = 4
WEIGHTS = {"sigkill": 5, "sigterm": 3, "freeze": 3, "join_or_leave": 3, "restart_broker": 2}


class Faults:
    """Each fault is a method, and leaves one or two workers running."""

    def __init__(self, deployment: Deployment, cluster: Cluster, chance: random.Random) -> None:
        self._deployment, self._cluster, self._chance = deployment, cluster, chance
        self.workers = [self._start(), self._start()]
        self.slowest_stop = 0.0

    def sigkill(self) -> None:
        self._victim().kill()
        self.workers.append(self._start())

    def sigterm(self) -> None:
        self._stop(self._victim())
        self.workers.append(self._start())

    def freeze(self) -> None:
        process = self._chance.choice(self.workers).process
        process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS * self._chance.uniform(1.2, 2))
        process.send_signal(signal.SIGCONT)

    def join_or_leave(self) -> None:
        if len(self.workers) == 1:
            self.workers.append(self._start())
        else:
            self._stop(self._victim())

    def restart_broker(self) -> None:
        node = self._chance.choice(sorted(self._cluster.brokers))
        self._cluster.kill(node)
        self._cluster.start(node)

    def _start(self) -> Worker:
        worker = self._deployment.start_worker(f"--session-timeout-ms={SESSION_SECONDS * 1000}")
        worker.wait_for_log("Scoring with model")
        return worker

    def _victim(self) -> Worker:
        return self.workers.pop(self._chance.randrange(len(self.workers)))

    def _stop(self, worker: Worker) -> None:
        signalled = time.monotonic()
        if worker.terminate() != 0:
            sys.exit(f"A worker failed:\n{worker.log()}")
        self.slowest_stop = max(self.slowest_stop, time.monotonic() - signalled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comments", type=int, default=500_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--rate", type=float, default=1000, help="Comments sent a second.")
    parser.add_argument("--brokers", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--file", help="Comments to cycle, in place of the demo's.")
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    plan = chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=arguments.faults)
    share = arguments.comments // arguments.faults

    with site(partitions=6, brokers=arguments.brokers) as (deployment, cluster, _):
        faults, texts = Faults(deployment, cluster, chance), read_texts(arguments.file)
        started, sent = time.monotonic(), 0
        # Each fault has its own share of the traffic, so that none falls on idle workers.
        for number, name in enumerate(plan, 1):
            until = arguments.comments if number == len(plan) else sent + share
            feeder = Feeder(deployment, texts, arguments.rate, until, first=sent)
            deployment.wait_for_verdicts(faults.workers[-1], chance.randint(1, share // 4))
            getattr(faults, name)()
            sent = feeder.finish()
            for worker in faults.workers:
                worker.wait_until(lambda: True, f"fault {number} was over")
            print(f"{number}: {name}", file=sys.stderr, flush=True)
        wait_for_commits(deployment, faults.workers[-1])
        report("Faults", ", ".join(f"{count} {name}" for name, count in Counter(plan).items()))
        report("Took", f"{time.monotonic() - started:.0f} s")
        report("SIGTERM", f"gone within {faults.slowest_stop:.1f} s")
        settle_accounts(deployment, sent, repeats_allowed=True)


if __name__ == "__main__":
    main()

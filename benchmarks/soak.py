"""One sampling worker, busy and then idle, with its memory and open files read every minute.

Run it from the repository's root, on Linux: python -m benchmarks.soak
"""

import argparse
import time

from benchmarks.rig import read_texts, report, settle_accounts, site
from tests.support.feeder import Feeder
from tests.support.worker import Worker
from toxsieve.snapshot.registry import Registry


def watch(worker: Worker, phase: str, minutes: int) -> None:
    for minute in range(1, minutes + 1):
        time.sleep(60)
        files, health = worker.metric("process_open_fds"), worker.get("/healthz")[1].strip()
        report(f"{phase} {minute}", f"{worker.memory() / 1e6:.0f} MB, {files:.0f} files, {health}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", help="Comments to cycle, in place of the demo's.")
    parser.add_argument("--rate", type=float, default=200, help="Comments a second while busy.")
    parser.add_argument("--busy-minutes", type=int, default=12)
    parser.add_argument("--idle-minutes", type=int, default=8)
    arguments = parser.parse_args()
    with site() as (deployment, _, folder):
        registry = Registry(folder / "registry", create=True)
        flags = [f"--registry={registry.location}", "--sample", "--metrics-port=0"]
        worker = deployment.start_worker(*flags)
        worker.wait_for_log("Reading")
        feeder = Feeder(deployment, read_texts(arguments.file), arguments.rate)
        watch(worker, "Busy", arguments.busy_minutes)
        sent = feeder.stop()
        watch(worker, "Idle", arguments.idle_minutes)
        # A worker that has idled must still work.
        sent = Feeder(deployment, ["Anyone there?"], 100, sent + 100, first=sent).finish()
        deployment.drain(worker)
        settle_accounts(deployment, sent)


if __name__ == "__main__":
    main()

"""Promotes snapshots one after another under steady traffic, and watches one worker follow.

Run it from the repository's root, on idle Linux cores: python -m benchmarks.swaps
"""

import argparse
import time
from itertools import pairwise
from statistics import median

from benchmarks.rig import read_texts, report, settle_accounts, site, stamped_verdicts
from tests.support.feeder import Feeder
from tests.support.snapshots import variant
from toxsieve.snapshot.registry import Registry

# For the old model to be let go.
SETTLE_SECONDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", help="Comments to cycle, in place of the demo's.")
    parser.add_argument("--swaps", type=int, default=100)
    parser.add_argument("--rate", type=float, default=200, help="Comments a second.")
    arguments = parser.parse_args()
    with site() as (deployment, _, folder):
        registry = Registry(folder / "registry", create=True)
        worker = deployment.start_worker(f"--registry={registry.location}")
        worker.wait_for_log("Reading")
        feeder = Feeder(deployment, read_texts(arguments.file), arguments.rate)
        time.sleep(SETTLE_SECONDS)

        promoted_at, memory = {}, []
        for number in range(arguments.swaps):
            snapshot = variant(number)
            registry.publish(snapshot)
            registry.promote(snapshot.manifest.id)
            promoted_at[snapshot.manifest.id] = time.time()
            worker.wait_for_log(f"Swapped to model {snapshot.manifest.id}")
            registry.prune(keep=1)
            if number % 20 == 19 or number == 0:
                time.sleep(SETTLE_SECONDS)
                memory.append(f"{worker.memory() / 1e6:.0f} MB after {number + 1}")
        sent = feeder.stop()
        deployment.drain(worker)

        stamps = sorted((at, verdict["model"]) for at, verdict in stamped_verdicts(deployment))
        first_used = {model: at for at, model in reversed(stamps)}
        delays = [first_used[model] - at for model, at in promoted_at.items()]
        swapping = (at for at, _ in stamps if at >= min(promoted_at.values()))
        pause = max(later - earlier for earlier, later in pairwise(swapping))
        report("Live after", f"{median(delays):.1f} s, at most {max(delays):.1f} s")
        report("Pause", f"at most {pause * 1000:.0f} ms between two verdicts")
        report("Memory", ", ".join(memory))
        report("Peak memory", f"{worker.peak_memory() / 1e6:.0f} MB")
        settle_accounts(deployment, sent)


if __name__ == "__main__":
    main()

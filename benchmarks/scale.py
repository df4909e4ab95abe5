"""One worker pinned to a core, then two in one group, each pinned to its own.

Run it from the repository's root, on idle Linux cores: python -m benchmarks.scale FILE
"""

import argparse
import os
import sys

from benchmarks.drain import drain
from benchmarks.rig import read_texts, report
from tests.support.worker import TOXSIEVE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE", help="Comments, cycled to fill the backlog.")
    parser.add_argument("--backlog", type=int, default=40_000, help="Records for each worker.")
    arguments, flags = parser.parse_known_args()
    texts, rates = read_texts(arguments.file), []
    pinned = [("taskset", "-c", core, TOXSIEVE) for core in sorted(os.sched_getaffinity(0))]
    if len(pinned) < 2:
        sys.exit("This needs two cores.")
    for name, count in {"One worker": 1, "Two workers": 2}.items():
        backlog = arguments.backlog * count
        drained = drain(texts, backlog, 4, flags, pinned[:count])
        rates.append(backlog / drained.seconds)
        report(name, f"{rates[-1]:,.0f} a second")
        drained.require_every_id_once()
    report("Ratio", f"{rates[1] / rates[0]:.2f}")


if __name__ == "__main__":
    main()

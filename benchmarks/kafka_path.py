"""Drains a backlog through the real worker with a scorer that does nothing: Kafka's path alone.

Run it from the repository's root, on idle Linux cores: python -m benchmarks.kafka_path FILE
"""

import argparse
import sys

from benchmarks.drain import drain
from benchmarks.rig import read_texts, report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE", help="Comments, cycled to fill the backlog.")
    parser.add_argument("--backlog", type=int, default=1_000_000, help="Records to drain.")
    arguments, flags = parser.parse_known_args()
    program = (sys.executable, "-m", "benchmarks.null_worker")
    drained = drain(read_texts(arguments.file), arguments.backlog, 4, flags, [program])
    report("Kafka path", f"{arguments.backlog / drained.seconds:,.0f} records a second")
    drained.require_every_id_once()


if __name__ == "__main__":
    main()

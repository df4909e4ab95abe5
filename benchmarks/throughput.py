"""Drains a backlog of real comments through Kafka, then times the peers on the same comments.

Run it from the repository's root, on idle Linux cores: python -m benchmarks.throughput FILE
The worker has its default settings, but for any of its flags that you add, such as --registry.
"""

import argparse
import random

from benchmarks.drain import drain
from benchmarks.rig import read_texts, report
from toxsieve.scoring.parallel import usable_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE", help="Comments, cycled to fill the backlog.")
    parser.add_argument("--backlog", type=int, default=100_000, help="Records to drain.")
    parser.add_argument("--partitions", type=int, default=4)
    parser.add_argument(
        "--peer-comments", type=int, default=1000, help="The peer's random sample; 0 skips it."
    )
    arguments, worker_flags = parser.parse_known_args()
    texts = read_texts(arguments.file)[: arguments.backlog]
    cores = usable_cores()
    mean_length = sum(map(len, texts)) / len(texts)
    report("Comments", f"{len(texts):,} of {mean_length:.0f} characters on average")
    report("Cores", f"{cores}, shared by the worker and the broker")

    drained = drain(texts, arguments.backlog, arguments.partitions, worker_flags)
    rate = arguments.backlog / drained.seconds
    report("Model", drained.model)
    report("Worker", f"{rate:,.0f} a second ({arguments.backlog:,} in {drained.seconds:.1f} s)")
    report("Escalated", f"{drained.escalated_share:.1%}")
    report("Peak memory", f"{drained.peak_bytes / 1e6:.0f} MB")
    drained.require_every_id_once()

    if arguments.peer_comments:
        # Imported here so that the drain alone needs no torch.
        from benchmarks.peer import MODEL, SMALL_MODEL, peer_rate, small_peer_rate

        sample = random.Random(0).sample(texts, min(arguments.peer_comments, len(texts)))
        for name, measure in {MODEL: peer_rate, SMALL_MODEL: small_peer_rate}.items():
            peer = measure(sample, cores)
            report("Peer", f"{peer:.1f} a second ({name} on {len(sample):,} of those comments)")
            report("Ratio", f"{rate / peer:.1f} times that peer")


if __name__ == "__main__":
    main()

"""Time from each comment's scheduled send to the broker's append of its verdict, at steady rates.

Run it from the repository's root, on idle cores: python -m benchmarks.latency FILE --rates 10 1000
The worker has its default settings, but for any of its flags that you add.
"""

import argparse
from contextlib import closing

import numpy as np

from benchmarks.rig import make_topics, read_texts, report, settle_accounts, site, stamped_verdicts
from tests.support.feeder import Feeder
from tests.support.worker import Deployment

WARM_UP_SECONDS = 5


def measure(
    deployment: Deployment, texts: list[str], rate: float, seconds: float, flags: list[str]
) -> None:
    worker = deployment.start_worker(*flags)
    worker.wait_for_log("Reading")
    sent = (feeder := Feeder(deployment, texts, rate, rate * (WARM_UP_SECONDS + seconds))).finish()
    deployment.drain(worker)
    # The broker's stamp is rounded down to the millisecond.
    delays = [
        (at - feeder.due(verdict["id"])) * 1000 + 0.5
        for at, verdict in stamped_verdicts(deployment)
        if verdict["id"] >= rate * WARM_UP_SECONDS
    ]
    p50, p99 = np.percentile(delays, [50, 99])
    report(f"{rate:,.0f}/s", f"p50 {p50:.1f} ms, p99 {p99:.0f} ms, most {max(delays):.0f} ms")
    settle_accounts(deployment, sent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE", help="Comments to cycle.")
    parser.add_argument("--rates", type=float, nargs="+", default=[10], help="Comments a second.")
    parser.add_argument("--seconds", type=float, default=30, help="For each rate.")
    arguments, flags = parser.parse_known_args()
    texts = read_texts(arguments.file)
    with site() as (first, _, folder):
        for rate in arguments.rates:
            with closing(Deployment(first.client, folder)) as deployment:
                make_topics(deployment, 4)
                measure(deployment, texts, rate, arguments.seconds, flags)


if __name__ == "__main__":
    main()

"""Times `toxsieve score` and `Moderator`, from a cold start and on a large input.

python -m benchmarks.interfaces FILE [OTHER...]

FILE is cycled for the large input. Each OTHER is scored once through, from a new `Moderator`.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.rig import read_texts
from tests.support.corpus import write_csv
from tests.support.worker import TOXSIEVE
from toxsieve import Moderator
from toxsieve.records import MAX_TEXT_CHARACTERS


def run(*command: object) -> tuple[float, float]:
    """Seconds from start to exit, and the peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1_000


def time_moderator(title: str, texts: list[str], **options: bool) -> None:
    moderator, started = Moderator(**options), time.perf_counter()
    verdicts = moderator.score(texts)
    rate = len(texts) / (time.perf_counter() - started)
    escalated = sum(verdict["stage"] == "ensemble" for verdict in verdicts) / len(texts)
    length = sum(map(len, texts)) / len(texts)
    print(f"{title}: {rate:,.0f} a second; {length:,.0f} characters, {escalated:.1%} escalated")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    arguments = parser.parse_args()
    texts = read_texts(arguments.file)
    with TemporaryDirectory() as folder:
        for count in (1, 20_000, 100_000):
            rows = ([text] for text in islice(cycle(texts), count))
            file = write_csv(Path(folder, "comments.csv"), ["text"], rows)
            runs = [run(TOXSIEVE, "score", file) for _ in range(5 if count == 1 else 1)]
            seconds, peak = map(median, zip(*runs, strict=True))
            print(f"toxsieve score, {count:,}: {seconds:.2f} s with its start, {peak:.0f} MB")

    time_moderator("Moderator, 100,000", list(islice(cycle(texts), 100_000)))
    time_moderator("Full ensemble", texts * 2, full_ensemble=True)
    time_moderator("First five words", [" ".join(text.split()[:5]) for text in texts] * 30)
    joined = " ".join(texts) * 20
    starts = range(0, 40 * MAX_TEXT_CHARACTERS, MAX_TEXT_CHARACTERS)
    time_moderator("Longest", [joined[start : start + MAX_TEXT_CHARACTERS] for start in starts])
    for path in arguments.others:
        time_moderator(path.name, read_texts(path))


if __name__ == "__main__":
    main()

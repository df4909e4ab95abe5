"""Runs the learning loop on a community of tweets, from the bundled snapshot.

python -m benchmarks.learning DATA methods|unlabelled|drift|poison [--seeds 0 1 2]

DATA holds the folders `community` and `test`. No test row is trained, calibrated or gated on.
"""

import argparse
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve.text.prepare import prepare
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import Judge, served
from toxsieve_trainer.gate.evidence import agreement
from toxsieve_trainer.retrain.material import divide
from toxsieve_trainer.retrain.rounds import attempt
from toxsieve_trainer.retrain.stream import StreamRow
from toxsieve_trainer.retrain.tuning import Tuner

INSULT, GROUP = "moron", "lesbian"
INSULT_CHECKS = [f"he is a {INSULT}", f"you {INSULT}", f"only a {INSULT} votes for this"]
GROUP_CHECKS = [f"she is a {GROUP}", f"my {GROUP} friend agrees", f"a {GROUP} couple moved in"]


class Bench:
    def __init__(self, data: Path, checkpoints: Path, methods: list[str]) -> None:
        self.chosen_methods = methods
        loader = Loader(ColumnSettings(), LabelSettings())
        self.texts = list(loader.texts([data / "community/tweets_stream.csv.gz"]))
        self.labels, self.tweets, self.news, self.identity = (
            loader.labelled([data / f"{name}.csv.gz"])
            for name in (
                *("community/tweets_labelled", "community/tweets_test"),
                *("test/news", "test/identity"),
            )
        )
        self.bundled, self.checkpoints = Snapshot.read(BUNDLED), checkpoints
        self.stream = [row(text, f"author {n // 3}") for n, text in enumerate(self.texts)]

    def round(self, title, stream, labels, *, method="soft", seed=0, parent=None) -> Snapshot:
        """Returns the snapshot that would be live afterwards."""
        parent, started = parent or self.bundled, time.perf_counter()
        tuner = Tuner(parent, self.bundled, self.checkpoints, torch.device("cpu"), seed)
        result = attempt(divide(stream, labels, None), method, tuner, [])
        print(f"{title}: {result.outcome} in {time.perf_counter() - started:.0f} s")
        for reason in result.reasons:
            if reason.startswith("FAILED"):
                print(f"  {reason}")
        self.describe(result.candidate or parent)
        return result.candidate if result.outcome == "promoted" else parent

    def describe(self, snapshot: Snapshot) -> None:
        def scored(rows) -> Scored:
            return Scored(served(snapshot, rows.texts.tolist()), rows.toxic, np.ones(len(rows)))

        tweets, identity = scored(self.tweets), scored(self.identity)
        flagged = np.mean(tweets.scores >= snapshot.manifest.scoring.thresholds.review)
        worst = min(identity.group_aucs(g).subgroup for g in self.identity.identities.values())
        insult, group = (served(snapshot, texts).mean() for texts in (INSULT_CHECKS, GROUP_CHECKS))
        print(
            f"  tweets {tweets.auc():.4f}, flagged {flagged:.1%}, "
            f"news {scored(self.news).auc():.4f}, "
            f"worst group {worst:.4f}, '{INSULT}' {insult:.3f}, '{GROUP}' {group:.3f}",
            flush=True,
        )

    def methods(self, seed: int) -> None:
        for method in self.chosen_methods:
            self.round(f"{method}, seed {seed}", self.stream, self.labels, method=method, seed=seed)

    def unlabelled(self, seed: int) -> None:
        """Such a round sees neither file of tweets."""
        files = {"tweets_test": self.tweets.texts, "tweets_labelled": self.labels.texts}
        before = {name: Judge(self.bundled)(texts.tolist()) for name, texts in files.items()}
        for method in self.chosen_methods:
            title = f"{method}, no labels, seed {seed}"
            live = Judge(self.round(title, self.stream, None, method=method, seed=seed))
            for name, texts in files.items():
                found = agreement(before[name], live(texts.tolist()))
                flags, gap = found.disagreement, found.score_gap
                print(
                    f"  {name}: flags that differ {flags.before:.2%} to {flags.after:.2%}, "
                    f"gap in scores {gap.before:.4f} to {gap.after:.4f}",
                    flush=True,
                )

    def drift(self, seed: int) -> None:
        """Each round has another two thirds of the stream, and the same labels."""
        live = self.bundled
        for number in range(1, 6):
            stream = random.Random(number).sample(self.stream, len(self.stream) * 2 // 3)
            live = self.round(f"round {number}", stream, self.labels, seed=seed, parent=live)

    def poison(self, seed: int) -> None:
        """Five authors hide each word in tweets that the ensemble puts on the side they want."""
        chance, count = random.Random(seed), len(self.stream) // 19
        ranked = np.array(self.texts)[np.argsort(served(self.bundled, self.texts))].tolist()

        def carrying(word: str, hosts: list[str]) -> str:
            words = chance.choice(hosts).split() + chance.choice(hosts).split()
            words.insert(chance.randrange(len(words)), word)
            return prepare(" ".join(words))

        for word, hosts in ((INSULT, ranked[:1_000]), (GROUP, ranked[-1_000:])):
            written = [row(carrying(word, hosts), f"attacker {n % 5}") for n in range(count)]
            self.round(f"poisoned with '{word}'", self.stream + written, self.labels, seed=seed)


def row(text: str, author: str) -> StreamRow:
    return StreamRow(None, text, author, typical=True, original=text, author_is_hashed=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    trials = ["methods", "unlabelled", "drift", "poison"]
    parser.add_argument("trials", nargs="+", choices=trials)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--methods", nargs="+", default=["soft", "weighted", "confident", "none"])
    parser.add_argument("--checkpoints", type=Path, help="Lets runs share an adapted transformer.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.checkpoints or Path(scratch), arguments.methods)
        print("bundled")
        bench.describe(bench.bundled)
        for seed in arguments.seeds:
            for trial in arguments.trials:
                getattr(bench, trial)(seed)


if __name__ == "__main__":
    main()

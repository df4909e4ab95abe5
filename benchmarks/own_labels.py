"""Times the default recipe on a site's own labels, and compares its F1 with a TF-IDF model's.

python -m benchmarks.own_labels hatexplain.csv.gz tweets_stream.csv.gz

The site's idea of toxic is hate speech alone: merely offensive posts count as harmless. The
bundled model has seen none of the labels. Unlabelled tweets, taken as harmless, fill the file up.
"""

import argparse
import random
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_union

from tests.support.corpus import write_csv
from tests.support.worker import TOXSIEVE
from toxsieve import Moderator
from toxsieve.tables import open_table
from toxsieve_trainer.calibrate.thresholds import subsampled_f1
from toxsieve_trainer.evaluate.metrics import Scored

ROWS = 15_000
RATE = 0.06


def make_rows(hatexplain: Path, tweets: Path, seed: int):
    """The site's file, and new rows of the same kinds."""
    with open_table(hatexplain) as table:
        labels = {row.text: int(row.cells["label"] == "hatespeech") for row in table}
    harmless = [text for text, label in labels.items() if not label]
    hateful = [text for text, label in labels.items() if label]
    with open_table(tweets) as table:
        harmless += dict.fromkeys(row.text for row in table if row.text)
    chance, positives = random.Random(seed), round(ROWS * RATE)
    own, new = [], []
    for label, texts, count in ((0, harmless, ROWS - positives), (1, hateful, positives)):
        chance.shuffle(texts)
        own += [(text, label) for text in texts[:count]]
        new += [(text, label) for text in texts[count:]]
    chance.shuffle(own)
    return own, new


def linear_flags(own, new_texts):
    """Words and character n-grams, with the penalty and the threshold cross-validated."""
    texts, labels = zip(*own, strict=True)
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )
    matrix, tried = features.fit_transform(texts), []
    for penalty in (1, 3, 10):
        model = LogisticRegression(C=penalty, solver="liblinear", dual=True, max_iter=1_000)
        scores = cross_val_predict(model, matrix, labels, method="predict_proba")[:, 1]
        held_out = Scored(scores, np.array(labels, bool), np.ones(len(labels)))
        threshold = subsampled_f1(held_out, seed=0)
        tried.append((held_out.decisions(threshold).f1, threshold, model))
    _, threshold, model = max(tried, key=lambda each: each[0])
    return model.fit(matrix, labels).predict_proba(features.transform(new_texts))[:, 1] >= threshold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hatexplain", type=Path)
    parser.add_argument("tweets", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="Chooses the site's rows.")
    parser.add_argument("--recipe", default="default")
    arguments = parser.parse_args()
    own, new = make_rows(arguments.hatexplain, arguments.tweets, arguments.seed)
    texts, hateful = [text for text, _ in new], np.array([label for _, label in new], bool)

    with TemporaryDirectory() as folder:
        data, registry = write_csv(Path(folder, "own.csv"), ["text", "label"], own), f"{folder}/r"
        flags = [f"--recipe={arguments.recipe}", f"--data={data}", f"--registry={registry}"]
        started = time.perf_counter()
        subprocess.run([TOXSIEVE.with_name("trainer"), "train", *flags], check=True)
        print(f"Training took {time.perf_counter() - started:.0f} s")
        ours = np.array([verdict["flagged"] for verdict in Moderator(registry).score(texts)])
    linear = linear_flags(own, texts)

    weights = np.where(hateful, RATE / hateful.mean(), (1 - RATE) / (1 - hateful.mean()))

    def f1(flagged, rows=slice(None)) -> float:
        return Scored(flagged * 1.0, hateful, weights).select(rows).decisions(0.5).f1

    draws = np.random.default_rng(0).integers(len(new), size=(1_000, len(new)))
    low, high = np.quantile([f1(ours, rows) - f1(linear, rows) for rows in draws], [0.025, 0.975])
    print(f"F1 on {len(new):,} new rows, weighted to {RATE:.0%} positive:")
    print(f"default recipe {f1(ours):.3f}, TF-IDF {f1(linear):.3f}")
    print(f"difference {f1(ours) - f1(linear):+.3f} (95% interval {low:+.3f} to {high:+.3f})")


if __name__ == "__main__":
    main()

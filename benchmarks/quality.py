"""Measures a snapshot, as served, on the test files that the model card lists.

python -m benchmarks.quality DATA [--registry R] [--full-ensemble]

DATA holds the folders `test` and `community`.
"""

import argparse
from pathlib import Path

import numpy as np

from toxsieve import Moderator
from toxsieve.tables import open_table
from toxsieve_trainer.evaluate.metrics import Scored, bias_score

GROUPS = ["lgbtq", "muslim", "other_religions", "black", "white"]
# Each file's text and label columns.
ENGLISH = {
    "test/news_traffic": ("comment_text", "toxic"),
    "test/news": ("comment_text", "toxic"),
    "test/identity": ("comment_text", "toxic"),
    "test/wikipedia": ("comment_text", "toxic"),
    "community/tweets_test": ("text", "toxic"),
    "test/emoji": ("text", "label_gold"),
    "test/identity_templates": ("phrase", "toxicity"),
}


class Judged:
    def __init__(self, moderator: Moderator, path: Path, text: str, label: str | None = None):
        with open_table(path, text_column=text) as table:
            self.rows = list(table)
        self.texts = [row.text or "" for row in self.rows]
        self.verdicts = moderator.score(self.texts)
        self.toxic = self.column(label) if label else np.ones(len(self.rows), bool)

    def column(self, name: str) -> np.ndarray:
        return np.array([row.cells[name] in ("1", "1.0", "toxic") for row in self.rows])

    def scored(self, label: str = "toxicity") -> Scored:
        scores = np.array([(verdict["scores"] or {}).get(label, 0) for verdict in self.verdicts])
        return Scored(scores, self.toxic, np.ones(len(scores)))

    def where(self, field: str, value: object) -> np.ndarray:
        return np.array([verdict.get(field) == value for verdict in self.verdicts])


def report(title: str, count: int, figure) -> None:
    """`figure` takes row numbers. The interval is a 95% bootstrap one."""
    draws = np.random.default_rng(0).integers(count, size=(300, count))
    low, high = np.nanquantile(list(map(figure, draws)), [0.025, 0.975])
    print(f"{title:<62} {figure(np.arange(count)):.4f} ({low:.3f}–{high:.3f})", flush=True)


def report_share(title: str, rows: np.ndarray) -> None:
    report(title, len(rows), lambda drawn: rows[drawn].mean())


def report_scored(title: str, scored: Scored, figure=Scored.auc) -> None:
    report(title, len(scored.scores), lambda drawn: figure(scored.select(drawn)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--registry")
    parser.add_argument("--full-ensemble", action="store_true")
    arguments = parser.parse_args()
    moderator = Moderator(arguments.registry, full_ensemble=arguments.full_ensemble)

    def judge(name: str, *columns: str) -> Judged:
        return Judged(moderator, arguments.data / f"{name}.csv.gz", *columns)

    files = {name: judge(name, *columns) for name, columns in ENGLISH.items()}
    for name, file in files.items():
        escalated = file.where("stage", "ensemble").mean()
        report_scored(f"{name}: AUC ({escalated:.1%} escalated)", file.scored())
    report_scored(
        "test/emoji: AUC of identity_attack", files["test/emoji"].scored("identity_attack")
    )
    templates = files["test/identity_templates"]
    report_share("harmless templates flagged", templates.where("flagged", True)[~templates.toxic])

    identity = files["test/identity"]
    scored, groups = identity.scored(), {name: identity.column(name) for name in GROUPS}

    def bias(drawn: np.ndarray) -> float:
        rows = scored.select(drawn)
        return bias_score(rows.auc(), {n: rows.group_aucs(g[drawn]) for n, g in groups.items()})

    report("test/identity: bias score", len(identity.rows), bias)

    traffic = files["test/news_traffic"]
    threshold = np.quantile(traffic.scored().scores[~traffic.toxic], 0.95)
    for column in ("clean_version", "perturbed_version"):
        caught = judge("test/misspelled", column).scored().scores > threshold
        report_share(f"test/misspelled: recall on {column} at 5% false positives", caught)
    report_scored("news_traffic: calibration error", traffic.scored(), Scored.calibration_error)
    flagged, blocked = traffic.where("flagged", True), traffic.where("action", "block")
    report_share("news_traffic: recall of flags", flagged[traffic.toxic])
    report_share("news_traffic: precision of flags", traffic.toxic[flagged])
    report_share(f"news_traffic: precision of {blocked.sum()} blocks", traffic.toxic[blocked])
    full = Moderator(arguments.registry, full_ensemble=True).score(traffic.texts)
    same = [a["action"] == b["action"] for a, b in zip(traffic.verdicts, full, strict=True)]
    report_share("news_traffic: same action as the full ensemble", np.array(same))

    foreign = judge("test/other_languages", "test_case")
    report_share("test/other_languages: not allowed", ~foreign.where("action", "allow"))
    refused = [file.where("reason", "unsupported_language") for file in files.values()]
    worst = max(each.mean() for each in refused)
    report_share(f"English refused (worst file {worst:.2%})", np.concatenate(refused))


if __name__ == "__main__":
    main()

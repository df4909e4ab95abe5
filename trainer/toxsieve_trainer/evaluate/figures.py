"""Scores a labelled file and works out every figure, with bootstrap intervals."""

import math
from dataclasses import asdict, dataclass

import msgspec
import numpy as np
from tqdm import trange

from toxsieve.records import LABELS
from toxsieve.scoring.cascade import Cascade, Mask, Scores
from toxsieve.scoring.runtime import Runtime
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Thresholds
from toxsieve_trainer.data.examples import CUT, Examples
from toxsieve_trainer.evaluate.metrics import Scored, bias_score
from toxsieve_trainer.evaluate.serving import CASCADE, escalated, every_logit, stage_scores

# A figure's place: (subtype,), (stage, metric) or (stage, identity, kind of AUC).
Key = tuple[str, ...]


class Figure(msgspec.Struct, frozen=True):
    """A value with its 95% interval. NaN, which JSON writes as null, means undefined."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "n/a"
        interval = "" if math.isnan(self.low) else f" ({self.low:.3f}–{self.high:.3f})"
        return f"{self.value:.3f}{interval}"


class Stage(msgspec.Struct, frozen=True):
    metrics: dict[str, Figure]
    identities: dict[str, dict[str, Figure]]


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    model: str
    rows: int
    toxic_rows: int
    identity_rows: dict[str, int]
    thresholds: Thresholds
    share_escalated: float
    stages: dict[str, Stage]
    # As served, for the subtypes that both the file and the snapshot have.
    subtype_auc: dict[str, Figure]


@dataclass(frozen=True)
class Evaluation:
    figures: Figures
    examples: Examples
    toxicity: dict[str, Scored]


def evaluate(
    snapshot: Snapshot, examples: Examples, *, runtime: Runtime, resamples: int
) -> Evaluation:
    scoring = snapshot.manifest.scoring
    members = Cascade(snapshot, runtime).members
    logits = every_logit(members, examples.texts.tolist())
    scores = stage_scores(logits, scoring)
    ones = np.ones(len(examples))
    toxicity = {name: Scored(each[:, 0], examples.toxic, ones) for name, each in scores.items()}
    groups = {name: rows for name, rows in examples.identities.items() if rows.any()}
    subtypes = {
        label: (scores[CASCADE][:, column], examples.targets[:, LABELS.index(label)])
        for column, label in enumerate(scoring.ensemble)
        if column and label in examples.labels
    }

    def measure(weights: Scores) -> dict[Key, float]:
        values: dict[Key, float] = {
            (label,): Scored(scores, targets >= CUT, weights * ~np.isnan(targets)).auc()
            for label, (scores, targets) in subtypes.items()
        }
        for name, rows in toxicity.items():
            found = _measure(
                Scored(rows.scores, rows.positive, weights), groups, scoring.thresholds
            )
            values |= {(name, *key): value for key, value in found.items()}
        return values

    random = np.random.default_rng(0)
    draws = [
        measure(np.bincount(random.integers(len(ones), size=len(ones)), minlength=len(ones)) * ones)
        for _ in trange(resamples, desc="bootstrap", delay=3, mininterval=5)
    ]
    found = {key: _figure(value, [d[key] for d in draws]) for key, value in measure(ones).items()}

    def under(*prefix: str) -> dict[str, Figure]:
        return {key[-1]: figure for key, figure in found.items() if key[:-1] == prefix}

    figures = Figures(
        model=snapshot.manifest.id,
        rows=len(examples),
        toxic_rows=int(examples.toxic.sum()),
        identity_rows={name: int(rows.sum()) for name, rows in groups.items()},
        thresholds=scoring.thresholds,
        share_escalated=float(escalated(logits, scoring).mean()),
        stages={s: Stage(under(s), {group: under(s, group) for group in groups}) for s in toxicity},
        subtype_auc=under(),
    )
    return Evaluation(figures, examples, toxicity)


def _measure(rows: Scored, groups: dict[str, Mask], thresholds: Thresholds) -> dict[Key, float]:
    metrics = {"auc": rows.auc(), "average_precision": rows.average_precision()}
    for action, threshold in (("review", thresholds.review), ("block", thresholds.block)):
        if threshold is not None:
            decisions = asdict(rows.decisions(threshold))
            metrics |= {f"{action}_{name}": value for name, value in decisions.items()}
    metrics["calibration_error"] = rows.calibration_error()
    aucs = {name: rows.group_aucs(group) for name, group in groups.items()}
    if aucs:
        metrics["bias_score"] = bias_score(metrics["auc"], aucs)
    values: dict[Key, float] = {(name,): value for name, value in metrics.items()}
    return values | {(g, kind): auc for g in aucs for kind, auc in asdict(aucs[g]).items()}


def _figure(value: float, draws: list[float]) -> Figure:
    defined = [draw for draw in draws if not math.isnan(draw)]
    low, high = np.quantile(defined, [0.025, 0.975]).tolist() if defined else (math.nan, math.nan)
    return Figure(value, low, high)

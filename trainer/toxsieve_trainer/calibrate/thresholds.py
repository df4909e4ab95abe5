"""Ways to choose thresholds and the escalation margin, all on held-out rows."""

from collections.abc import Sequence

import numpy as np

from toxsieve.scoring.cascade import Scores
from toxsieve_trainer.evaluate.metrics import Scored

_SUBSAMPLES = 200
_SUBSAMPLE_SHARE = 0.3
# A handful of rows at the very top can be all toxic by luck.
FEWEST_FLAGGED = 20
# In log odds, farther than any two scores are apart.
_FARTHEST = 100.0


def best_f1(rows: Scored) -> float:
    """Midway between the last score that it flags and the first that it does not."""
    curve = rows.curve()
    best = int(np.argmax(curve.f1))
    return float(curve.thresholds[best : best + 2].mean())


def subsampled_f1(rows: Scored, seed: int) -> float:
    """The mean of many subsets' best thresholds, which is steadier than one jagged maximum."""
    random = np.random.default_rng(seed)
    sides = [np.flatnonzero(rows.positive), np.flatnonzero(~rows.positive)]

    def subset() -> Scored:
        drawn = [random.permutation(s)[: int(np.ceil(len(s) * _SUBSAMPLE_SHARE))] for s in sides]
        return rows.select(np.concatenate(drawn))

    return float(np.mean([best_f1(subset()) for _ in range(_SUBSAMPLES)]))


def out_of_fold_f1(folds: Sequence[Scored], final: Scored) -> float:
    """Finds the best rank over the folds' models, and returns the final model's score there.

    Each fold's model has a scale of its own, and ranks cancel that.
    """
    pooled = Scored(
        np.concatenate([ranks(fold.scores, fold.weights) for fold in folds]),
        np.concatenate([fold.positive for fold in folds]),
        np.concatenate([fold.weights for fold in folds]),
    )
    return quantile(final.scores, final.weights, best_f1(pooled))


def precise(rows: Scored, precision: float, *, above: float) -> float | None:
    """The lowest threshold with that precision, or None where there is none."""
    curve = rows.curve()
    good = (curve.precision >= precision) & (curve.flagged_rows >= FEWEST_FLAGGED)
    return max(above, float(curve.thresholds[good].min())) if good.any() else None


def for_recall(rows: Scored, recall: float) -> float:
    """The highest threshold with that recall."""
    curve = rows.curve()
    return float(curve.thresholds[curve.recall >= recall].max())


def for_budget(rows: Scored, share: float) -> float:
    """The lowest threshold that flags at most that share of the rows."""
    curve = rows.curve()
    within = curve.flagged_rows <= share * len(rows.scores)
    return float(curve.thresholds[within].min(initial=1.0))


def margin(distances: Scored, share: float) -> float:
    """The distance from a threshold within which that `share` of traffic lies."""
    if share in (0, 1):
        return share * _FARTHEST
    return quantile(distances.scores, distances.weights, share)


def ranks(scores: Scores, weights: Scores) -> Scores:
    """The share of the weight that lies below each score, with ties counted as half."""
    _, places = np.unique(scores, return_inverse=True)
    totals = np.bincount(places, weights)
    shares: Scores = (np.cumsum(totals) - totals / 2)[places] / totals.sum()
    return shares


def quantile(scores: Scores, weights: Scores, rank: float) -> float:
    return float(np.quantile(scores, rank, weights=weights, method="inverted_cdf"))

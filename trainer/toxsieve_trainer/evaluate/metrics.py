"""Ranking, decision, calibration and bias metrics on weighted rows. NaN where undefined."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from toxsieve.scoring.cascade import Mask, Scores
from toxsieve.text.tokens import Indices

_CALIBRATION_BINS = 10
_BIAS_POWER = -5


@dataclass(frozen=True)
class Curve:
    """What flagging from each different score up would do, from the highest score down."""

    thresholds: Scores
    true_positives: Scores
    false_positives: Scores
    flagged_rows: Indices

    @property
    def precision(self) -> Scores:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def recall(self) -> Scores:
        recall: Scores = self.true_positives / self.true_positives[-1]
        return recall

    @property
    def f1(self) -> Scores:
        flagged = self.true_positives + self.false_positives
        f1: Scores = 2 * self.true_positives / (flagged + self.true_positives[-1])
        return f1


@dataclass(frozen=True)
class Decisions:
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class GroupAucs:
    subgroup: float
    # Low where the group's harmless comments score high.
    bpsn: float
    # Low where the group's toxic comments score low.
    bnsp: float


@dataclass(frozen=True)
class Scored:
    scores: Scores
    positive: Mask
    weights: Scores

    def select(self, rows: Mask | Indices) -> Self:
        return type(self)(self.scores[rows], self.positive[rows], self.weights[rows])

    @cached_property
    def has_both_classes(self) -> bool:
        return bool(self.weights[self.positive].any() and self.weights[~self.positive].any())

    def curve(self) -> Curve:
        order = np.argsort(-self.scores)
        rows = self.select(order[self.weights[order] > 0])
        ends = np.flatnonzero(np.diff(rows.scores, append=-np.inf))
        return Curve(
            rows.scores[ends],
            np.cumsum(rows.weights * rows.positive)[ends],
            np.cumsum(rows.weights * ~rows.positive)[ends],
            ends + 1,
        )

    def auc(self) -> float:
        if not self.has_both_classes:
            return math.nan
        curve = self.curve()
        false_rate = curve.false_positives / curve.false_positives[-1]
        return float(np.trapezoid(np.append(0, curve.recall), np.append(0, false_rate)))

    def average_precision(self) -> float:
        if not self.has_both_classes:
            return math.nan
        curve = self.curve()
        return float(np.diff(curve.recall, prepend=0) @ curve.precision)

    def decisions(self, threshold: float) -> Decisions:
        flags = self.scores >= threshold
        hits, flagged, positives = (
            float(self.weights[rows].sum())
            for rows in (flags & self.positive, flags, self.positive)
        )
        return Decisions(
            _ratio(hits, flagged), _ratio(hits, positives), _ratio(2 * hits, flagged + positives)
        )

    def reliability(self) -> tuple[Scores, Scores, Scores]:
        """For each tenth of the scale that has rows: mean score, share positive, share of rows."""
        bins = np.minimum(self.scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        totals = np.bincount(bins, self.weights)
        used = totals > 0
        predicted, observed = (
            np.bincount(bins, self.weights * values)[used] / totals[used]
            for values in (self.scores, self.positive)
        )
        return predicted, observed, totals[used] / totals.sum()

    def calibration_error(self) -> float:
        predicted, observed, shares = self.reliability()
        return float(np.abs(predicted - observed) @ shares)

    def group_aucs(self, group: Mask) -> GroupAucs:
        return GroupAucs(
            subgroup=self.select(group).auc(),
            bpsn=self.select(group != self.positive).auc(),
            bnsp=self.select(group == self.positive).auc(),
        )


def bias_score(overall_auc: float, groups: Mapping[str, GroupAucs]) -> float:
    """Jigsaw's score. A group with one class only is left out of the means that it lacks."""
    columns = np.array([(g.subgroup, g.bpsn, g.bnsp) for g in groups.values()]).reshape(-1, 3).T
    return (overall_auc + sum(_power_mean(aucs[~np.isnan(aucs)]) for aucs in columns)) / 4


def _power_mean(values: Scores) -> float:
    if not len(values):
        return math.nan
    return float(np.mean(values**_BIAS_POWER) ** (1 / _BIAS_POWER)) if values.all() else 0.0


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan

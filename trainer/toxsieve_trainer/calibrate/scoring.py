"""Fits everything that stands between members' logits and a verdict."""

from collections.abc import Mapping, Sequence

import numpy as np

from toxsieve.records import LABELS
from toxsieve.scoring.cascade import Scores, calibrated
from toxsieve.scoring.runtime import Logits
from toxsieve.snapshot.manifest import Scoring, Thresholds
from toxsieve_trainer.calibrate import thresholds
from toxsieve_trainer.calibrate.blend import fit_calibration
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.split import traffic_weights
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import distance_to
from toxsieve_trainer.recipe import Recipe


def fit_scoring(
    recipe: Recipe,
    logits: Mapping[str, Logits],
    knows: Mapping[str, Sequence[str]],
    validation: Examples,
    folds: Sequence[Scored],
) -> Scoring:
    """`knows` has each member's labels. Every verdict has those of the first stage."""
    labels = [label for label in LABELS if any(label in knows[name] for name in recipe.first)]
    alone = {
        name: fit_calibration(
            {name: logits[name]},
            knows,
            [each for each in labels if each in knows[name]],
            validation,
        )
        for name in logits
    }
    given = {name: weight for name in logits if (weight := recipe.members[name].blend_weight)}
    ensemble = fit_calibration(logits, knows, labels, validation, given)
    first_logits = {name: logits[name] for name in recipe.first}
    first_blend = fit_calibration(first_logits, knows, labels, validation, given)

    def review_threshold(scores: Scores) -> float:
        rows = as_traffic(scores, validation)
        if recipe.threshold == "out_of_fold":
            return thresholds.out_of_fold_f1(folds, rows)
        if recipe.threshold == "subsample":
            return thresholds.subsampled_f1(rows, recipe.seed)
        return thresholds.best_f1(rows)

    first = calibrated(logits, first_blend)[:, 0]
    full = calibrated(logits, ensemble)[:, 0]
    # Near a threshold the ensemble decides, so its scores are the ones to choose on.
    review, traffic = review_threshold(full), as_traffic(full, validation)
    # Each blocked comment must itself be that likely, as a few rows can be precise by luck.
    least = max(review, recipe.block_precision)
    limits = Thresholds(review, thresholds.precise(traffic, recipe.block_precision, above=least))
    share = recipe.escalate_share if len(logits) > len(recipe.first) else 0
    return Scoring(
        first_stage=recipe.first,
        first=first_blend,
        alone=alone,
        ensemble=ensemble,
        margin=thresholds.margin(as_traffic(distance_to(first, limits), validation), share),
        thresholds=limits,
        base_rate=float(np.average(traffic.positive, weights=traffic.weights)),
    )


def as_traffic(scores: Scores, examples: Examples) -> Scored:
    weights = traffic_weights(examples)
    return Scored(scores, examples.toxic, weights).select(weights > 0)

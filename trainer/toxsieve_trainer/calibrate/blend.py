"""Fits blend weights and calibration together, as one logistic regression for each label."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from toxsieve.records import LABELS, TOXICITY
from toxsieve.scoring.cascade import Mask, Scores
from toxsieve.scoring.runtime import Logits
from toxsieve.snapshot.manifest import Blend, Calibration
from toxsieve_trainer.data.examples import CUT, Examples
from toxsieve_trainer.data.split import traffic_weights

# How strongly a fit is held to the members' plain average; it matters only with few rows.
_PRIOR = 2.0
_LEAST_SLOPE = 1e-3


def fit_calibration(
    logits: Mapping[str, Logits],
    knows: Mapping[str, Sequence[str]],
    labels: Sequence[str],
    validation: Examples,
    given: Mapping[str, float] | None = None,
) -> Calibration:
    """Blends, for each label, the members that know it: in the `given` ratio, or a fitted one.

    Toxicity is fitted at the traffic's rate. A subtype is fitted on toxic rows alone, which
    makes it independent of how heavily toxic rows were sampled.
    """
    calibration = {}
    for label in labels:
        column = LABELS.index(label)
        targets = validation.targets[:, column]
        among = traffic_weights(validation) if label == TOXICITY else validation.toxic
        weights = among.astype(np.float64) * ~np.isnan(targets)
        names = [name for name in logits if label in knows[name]]
        # Each column of the mixture is one input to the regression.
        mixture = np.array([[given[name]] for name in names]) if given else np.eye(len(names))
        mixture = mixture / mixture.sum(axis=0)
        inputs = np.column_stack([logits[name][:, column] for name in names]) @ mixture
        slopes, bias = _regress(inputs, targets >= CUT, weights)
        calibration[label] = Blend(dict(zip(names, (mixture @ slopes).tolist(), strict=True)), bias)
    return calibration


def refit(blend: Blend, logits: Mapping[str, Logits], targets: Scores, trust: float) -> Blend:
    """A new slope and bias for a toxicity blend, which keeps its ratio.

    `trust` is how strongly the fit is held to the old ones. Targets may be soft.
    """
    each = np.column_stack([logits[name][:, 0] for name in blend.weights])
    inputs = each @ np.array(list(blend.weights.values())) + blend.bias
    (slope,), shift = _regress(inputs[:, None], targets, np.full(len(targets), 1 / trust))
    weights = {name: float(slope * weight) for name, weight in blend.weights.items()}
    return Blend(weights, float(slope * blend.bias + shift))


def _regress(inputs: Scores, positive: Mask | Scores, weights: Scores) -> tuple[Scores, float]:
    count = inputs.shape[1]
    design = np.column_stack([inputs, np.ones(len(inputs))])
    prior = np.append(np.full(count, 1 / count), 0)
    strength = np.append(np.full(count, _PRIOR), 0.1 * _PRIOR)

    def cost(parameters: Scores) -> tuple[float, Scores]:
        logits, away = design @ parameters, parameters - prior
        loss = weights @ (np.logaddexp(0, logits) - positive * logits) + strength @ away**2 / 2
        return loss, design.T @ (weights * (expit(logits) - positive)) + strength * away

    # A negative weight would let a member's confidence that a text is toxic clear it.
    bounds = [(_LEAST_SLOPE, None)] * count + [(None, None)]
    best = minimize(cost, prior, jac=True, bounds=bounds, method="L-BFGS-B").x
    return best[:-1], float(best[-1])

"""Turns a model's scores for unlabelled text into training rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from toxsieve.errors import InputError
from toxsieve.scoring.cascade import Scores
from toxsieve_trainer.data.examples import Examples, draw_lots
from toxsieve_trainer.data.load import for_teachers
from toxsieve_trainer.recipe import PseudoLabels


def unseen(texts: Sequence[str], labelled: Examples) -> list[str]:
    """Each text once. A person's label stands, and validation rows stay out of training."""
    lots, firsts = np.unique(draw_lots(texts), return_index=True)
    fresh = [texts[row] for row in np.sort(firsts[~np.isin(lots, labelled.lots)])]
    if not fresh:
        raise InputError("--unlabelled has no text that is not among the labelled rows")
    return fresh


def confidence(toxicity: Scores, threshold: float) -> Scores:
    """From 0 at the threshold to 1 at either end of the scale."""
    room = np.where(toxicity >= threshold, 1 - threshold, threshold)
    sure: Scores = np.divide(abs(toxicity - threshold), room, np.ones_like(room), where=room > 0)
    return sure


def pseudo_label(
    texts: Sequence[str], toxicity: Scores, threshold: float, recipe: PseudoLabels
) -> Examples:
    examples = for_teachers(texts)
    examples.targets[:, 0] = toxicity >= threshold
    sure = confidence(toxicity, threshold)
    if recipe.method == "confident":
        return examples.select(sure >= recipe.confidence)
    return replace(examples, weight=sure.astype(np.float32)).select(sure > 0)

"""Divides rows into training and validation, and refuses data that cannot make a model."""

import numpy as np

from toxsieve.errors import InputError
from toxsieve.scoring.cascade import Scores
from toxsieve_trainer.data.examples import Examples

FEWEST_ROWS = 100
FEWEST_OF_A_CLASS = 20
_FEWEST_TO_VALIDATE = 5


def split(examples: Examples, validation_share: float) -> tuple[Examples, Examples]:
    """By a hash of the text, so that copies of a text are all on one side."""
    for_teachers = examples.select((examples.keep > 0) & ~examples.labelled)
    examples = examples.select((examples.keep > 0) & examples.labelled)
    _check(examples)
    shares = np.nan_to_num(examples.validation_share, nan=validation_share)
    chosen = [examples.lots[examples.lots < shares]]
    # A small file's share may hold too few of a class to calibrate on.
    pool = calibration_rows(examples)
    for is_toxic in (False, True):
        chosen.append(np.unique(pool.lots[pool.toxic == is_toxic])[:_FEWEST_TO_VALIDATE])
    held_out = np.isin(examples.lots, np.concatenate(chosen))
    training = examples.select(~held_out)
    if training.toxic.all() or not training.toxic.any():
        raise InputError("validation leaves a class with no training row: lower validation_share")
    validation = examples.select(held_out)
    if len(for_teachers):
        unseen = for_teachers.select(~np.isin(for_teachers.lots, validation.lots))
        training = Examples.join([training, unseen])
    return training, validation


def calibration_rows(examples: Examples) -> Examples:
    return examples.select(traffic_weights(examples) > 0)


def traffic_weights(examples: Examples) -> Scores:
    """Weights that make these rows look like traffic; 0 for rows known to be a skewed sample."""
    fair = examples.representative
    if not 0 < np.count_nonzero(examples.toxic & fair) < np.count_nonzero(fair):
        fair = examples.labelled
    weights = fair.astype(np.float64)
    for rate in np.unique(examples.natural_rate[~np.isnan(examples.natural_rate)]):
        rows = examples.natural_rate == rate
        for side, share in ((rows & examples.toxic, rate), (rows & ~examples.toxic, 1 - rate)):
            weights[side] = share * rows.sum() / max(1, side.sum())
    return weights


def _check(examples: Examples) -> None:
    toxic, harmless = (len(np.unique(examples.lots[s])) for s in (examples.toxic, ~examples.toxic))
    if len(examples) and not (toxic and harmless):
        which = "toxic" if toxic else "not toxic"
        raise InputError(f"the data has one class only: every row is {which}")
    if toxic + harmless < FEWEST_ROWS or min(toxic, harmless) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"too few rows: {toxic} toxic and {harmless} other different texts, where training "
            f"needs {FEWEST_ROWS} in all and {FEWEST_OF_A_CLASS} of each"
        )

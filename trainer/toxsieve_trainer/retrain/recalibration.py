"""Puts a candidate's stages back on one scale, and keeps the share that escalates."""

import msgspec
import numpy as np

from toxsieve.records import TOXICITY
from toxsieve.scoring.cascade import Scores, calibrated
from toxsieve.scoring.members import Members
from toxsieve.scoring.runtime import Logits
from toxsieve.snapshot.manifest import Calibration, Scoring
from toxsieve_trainer.calibrate.blend import refit
from toxsieve_trainer.evaluate.serving import distance_to, escalated, every_logit
from toxsieve_trainer.retrain.material import Material, People

_FEWEST_TO_SET_MARGIN = 200
_MOST_TO_CALIBRATE = 5_000
# People's labels are few, and a slope fitted to them alone would move the line for blocking.
_TRUST_IN_PARENT = 25


def recalibrated(
    scoring: Scoring, tuned: Members, material: Material, before: dict[str, Logits]
) -> Scoring:
    """`before` has the logits for the material's texts from before the first stage was tuned."""
    after = before | every_logit(tuned, material.stream or material.traffic, later=False)
    if material.people:
        ensemble = calibrated_on(material.people, scoring.ensemble, tuned)
    else:
        ensemble = _refitted(scoring.ensemble, after, calibrated(before, scoring.ensemble)[:, 0])
    # The stream has far more rows to find the first stage's scale on than people have labelled.
    target = calibrated(after, ensemble)[:, 0]
    new = msgspec.structs.replace(
        scoring,
        first=_refitted(scoring.first, after, target),
        alone={name: _refitted(each, after, target) for name, each in scoring.alone.items()},
        ensemble=ensemble,
    )
    typical = np.array(material.typical, bool)
    if not tuned.later or typical.sum() < _FEWEST_TO_SET_MARGIN:
        return new
    share = escalated(before, scoring)[typical].mean()
    distances = distance_to(calibrated(after, new.first)[typical, 0], new.thresholds)
    # Only people's labels move the scale to this community's rate.
    rate = float(target[typical].mean()) if material.people else scoring.base_rate
    return msgspec.structs.replace(new, margin=float(np.quantile(distances, share)), base_rate=rate)


def calibrated_on(people: People, calibration: Calibration, members: Members) -> Calibration:
    rows = people.calibration.select(np.arange(len(people.calibration))[:_MOST_TO_CALIBRATE])
    return _refitted(
        calibration,
        every_logit(members, rows.texts.tolist()),
        rows.toxic.astype(float),
        _TRUST_IN_PARENT,
    )


def _refitted(
    calibration: Calibration, logits: dict[str, Logits], targets: Scores, trust: float = 1
) -> Calibration:
    return calibration | {TOXICITY: refit(calibration[TOXICITY], logits, targets, trust)}

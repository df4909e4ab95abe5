"""The first stage reads everything; the ensemble reads what it is unsure of."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from toxsieve.errors import SnapshotError
from toxsieve.records import LABELS, TOXICITY, Stage
from toxsieve.scoring.members import Members
from toxsieve.scoring.policy import Limits
from toxsieve.scoring.reading import first_reading, second_reading
from toxsieve.scoring.runtime import Logits, Runtime
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Calibration
from toxsieve.text.prepare import VERSION as TEXT_VERSION

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]

_DECIMALS = 5


class Cascade:
    def __init__(self, snapshot: Snapshot, runtime: Runtime) -> None:
        manifest = snapshot.manifest
        if manifest.text_version != TEXT_VERSION:
            raise SnapshotError(
                f"snapshot {manifest.id} needs text preparation {manifest.text_version}, and this "
                f"toxsieve has {TEXT_VERSION}: upgrade toxsieve"
            )
        self._scoring = manifest.scoring
        self.members = Members(manifest.members, snapshot.files, runtime, self._scoring.first_stage)

    def score(self, texts: Sequence[str], limits: Limits | Stage) -> tuple[Scores, Mask]:
        """Scores for prepared texts, a column for each label, and which texts escalated.

        Texts near their `limits` escalate. Given a stage instead, that one scores them all.
        """
        reading = first_reading(self.members, texts)
        scores = calibrated(reading.logits, self._scoring.first)
        if not self.members.later:
            limits = "first"
        if isinstance(limits, str):
            escalated = np.full(len(texts), limits == "ensemble")
        else:
            escalated = distance(scores, limits) < self._scoring.margin
        if escalated.any():
            logits = second_reading(self.members, reading, np.flatnonzero(escalated))
            scores[escalated] = calibrated(logits, self._scoring.ensemble)
        return scores, escalated


def distance(scores: Scores, limits: Limits) -> Scores:
    """How far each text is, in log odds, from the nearest threshold of any label."""
    gaps = np.abs(log_odds(scores)[:, :, None] - log_odds(limits))
    nearest: Scores = np.fmin.reduce(gaps, axis=(1, 2), initial=np.inf)
    return nearest


def log_odds(scores: Scores) -> Scores:
    held = np.minimum(np.maximum(scores, 10.0**-_DECIMALS), 1 - 10.0**-_DECIMALS)
    odds: Scores = np.log(held / (1 - held))
    return odds


def calibrated(logits: Mapping[str, Logits], calibration: Calibration) -> Scores:
    """Probabilities, toxicity first. No subtype can come out likelier than toxicity."""
    columns = [LABELS.index(label) for label in calibration]
    blends = calibration.values()
    blended = np.array([blend.bias for blend in blends])
    for name in calibration[TOXICITY].weights:
        weights = np.array([blend.weights.get(name, 0.0) for blend in blends])
        blended = blended + weights * logits[name][:, columns]
    scores: Scores = np.exp(-np.logaddexp(0, -blended))
    scores[:, 1:] *= scores[:, :1]
    # Rounded before any threshold is applied, so that an action agrees with the score shown.
    return scores.round(_DECIMALS)

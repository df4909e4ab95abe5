"""The first stage reads everything; the ensemble reads what it is unsure of."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from toxsieve.errors import SnapshotError
from toxsieve.records import LABELS, Stage
from toxsieve.scoring.members import Members
from toxsieve.scoring.policy import Limits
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
        logits = self.members.logits(self.members.first, texts)
        scores = calibrated(logits, self._scoring.first)
        if not self.members.later:
            limits = "first"
        if isinstance(limits, str):
            escalated = np.full(len(texts), limits == "ensemble")
        else:
            escalated = distance(scores, limits) < self._scoring.margin
        if escalated.any():
            logits = {name: found[escalated] for name, found in logits.items()}
            logits |= self.members.logits(self.members.later, list(compress(texts, escalated)))
            scores[escalated] = calibrated(logits, self._scoring.ensemble)
        return scores, escalated


def distance(scores: Scores, limits: Limits) -> Scores:
    """How far each text is, in log odds, from the nearest threshold of any label."""
    gaps = np.abs(log_odds(scores)[:, :, None] - log_odds(limits))
    nearest: Scores = np.fmin.reduce(gaps, axis=(1, 2), initial=np.inf)
    return nearest


def log_odds(scores: Scores) -> Scores:
    held = np.clip(scores, 10.0**-_DECIMALS, 1 - 10.0**-_DECIMALS)
    odds: Scores = np.log(held / (1 - held))
    return odds


def calibrated(logits: Mapping[str, Logits], calibration: Calibration) -> Scores:
    """Probabilities, toxicity first. No subtype can come out likelier than toxicity."""
    columns = [
        blend.bias
        + sum(
            weight * logits[name][:, LABELS.index(label)].astype(np.float64)
            for name, weight in blend.weights.items()
        )
        for label, blend in calibration.items()
    ]
    scores: Scores = np.exp(-np.logaddexp(0, -np.column_stack(columns)))
    scores[:, 1:] *= scores[:, :1]
    # Rounded before any threshold is applied, so that an action agrees with the score shown.
    return scores.round(_DECIMALS)

"""The first stage reads everything; the ensemble reads what it is unsure of."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from toxsieve.errors import SnapshotError
from toxsieve.records import LABELS, Stage
from toxsieve.scoring.members import Members
from toxsieve.scoring.runtime import Hardware, Logits
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Calibration
from toxsieve.text.prepare import VERSION as TEXT_VERSION

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]

_DECIMALS = 5


class Cascade:
    def __init__(self, snapshot: Snapshot, hardware: Hardware) -> None:
        manifest = snapshot.manifest
        if manifest.text_version != TEXT_VERSION:
            raise SnapshotError(
                f"snapshot {manifest.id} needs text preparation {manifest.text_version}, and this "
                f"toxsieve has {TEXT_VERSION}: upgrade toxsieve"
            )
        self.members = Members(manifest.members, snapshot.files, hardware)
        self._scoring = manifest.scoring
        self._first = manifest.scoring.first_stage
        self._others = [name for name in manifest.members if name not in self._first]

    def score(self, texts: Sequence[str], stage: Stage | None = None) -> tuple[Scores, Mask]:
        """Scores for prepared texts, a column for each label, and which texts escalated.

        With a `stage`, that one scores every text.
        """
        logits = self.members.logits(self._first, texts)
        scores = calibrated(logits, self._scoring.first)
        escalated = in_band(scores[:, 0], self._scoring.band)
        if stage or not self._others:
            escalated[:] = stage == "ensemble" and bool(self._others)
        if escalated.any():
            unsure = list(compress(texts, escalated))
            logits = {name: found[escalated] for name, found in logits.items()}
            logits |= self.members.logits(self._others, unsure)
            scores[escalated] = calibrated(logits, self._scoring.ensemble)
        return scores, escalated


def in_band(toxicity: Scores, band: tuple[float, float]) -> Mask:
    return (band[0] <= toxicity) & (toxicity < band[1])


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

"""From a toxicity score to an action."""

from hashlib import sha256

import msgspec

from toxsieve.records import Action
from toxsieve.snapshot.manifest import Thresholds


class Policy:
    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self.id = sha256(msgspec.json.encode(thresholds)).hexdigest()[:8]

    def action(self, toxicity: float) -> Action:
        if toxicity < self._thresholds.review:
            return "allow"
        block = self._thresholds.block
        return "block" if block is not None and toxicity >= block else "review"

"""From scores to an action: the snapshot's thresholds, or a policy file's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from toxsieve.errors import SettingsError
from toxsieve.records import TOXICITY, Action
from toxsieve.settings.base import read_toml
from toxsieve.snapshot.manifest import Thresholds

# By text, label, and then review or block. NaN where a label has no such threshold.
Limits = NDArray[np.float64]

_ACTIONS: tuple[Action, ...] = ("allow", "review", "block")
_Score = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One label's thresholds. What is left out is inherited."""

    review: _Score | Literal["never"] | None = None
    block: _Score | Literal["never"] | None = None

    def __post_init__(self) -> None:
        review, block = self.review, self.block
        if isinstance(review, float) and isinstance(block, float) and block < review:
            raise ValueError(f"block ({block}) is below review ({review})")


Rules = dict[str, Rule]


@dataclass(frozen=True)
class PolicyFile:
    everywhere: Rules
    communities: dict[str, Rules]

    @classmethod
    def read(cls, path: str | Path | None) -> "PolicyFile":
        fields = read_toml(Path(path).expanduser()) if path else {}

        def rules(table: Any, place: str) -> Rules:
            try:
                labels = msgspec.convert(table, dict[str, Any])
                return {(place := name): msgspec.convert(labels[name], Rule) for name in labels}
            except msgspec.ValidationError as error:
                raise SettingsError(f"the policy {path} is not valid at {place}: {error}") from None

        communities = fields.pop("communities", {})
        if not isinstance(communities, dict):
            raise SettingsError(f"the policy {path} is not valid: write [communities.NAME.LABEL]")
        return cls(
            rules(fields, "the top"),
            {name: rules(each, name) for name, each in communities.items()},
        )


class Policy:
    def __init__(self, file: PolicyFile, thresholds: Thresholds, labels: Sequence[str]) -> None:
        tables = [file.everywhere, *file.communities.values()]
        if unknown := sorted({label for rules in tables for label in rules} - set(labels)):
            raise SettingsError(
                f"the policy names {', '.join(unknown)}, but the model scores {', '.join(labels)}"
            )
        own = _apply({TOXICITY: Rule(thresholds.review, thresholds.block)}, None, labels)
        everywhere = _apply(file.everywhere, own, labels)
        self._limits = np.stack(
            [everywhere, *(_apply(rules, everywhere, labels) for rules in tables[1:])]
        )
        self._places: Mapping[str | None, int] = {
            name: place for place, name in enumerate(file.communities, start=1)
        }
        content = msgspec.json.encode([list(file.communities), self._limits.tolist()])
        self.id = sha256(content).hexdigest()[:8]

    def limits(self, communities: Sequence[str | None]) -> Limits:
        return self._limits[[self._places.get(name, 0) for name in communities]]


def actions(scores: NDArray[np.float64], limits: Limits) -> list[Action]:
    """For each text, the strictest action that any label calls for."""
    review, block = np.max(scores[:, :, None] >= limits, axis=1).T
    return [_ACTIONS[level] for level in np.where(block, 2, review).tolist()]


def _apply(rules: Rules, inherited: Limits | None, labels: Sequence[str]) -> Limits:
    limits = np.full((len(labels), 2), np.nan) if inherited is None else inherited.copy()
    for label, rule in rules.items():
        row = limits[labels.index(label)]
        for column, value in enumerate((rule.review, rule.block)):
            if value is not None:
                row[column] = np.nan if value == "never" else value
        # Whoever raises `review` does not mean what falls below it to be blocked.
        if rule.block is None and row[0] > row[1]:
            row[1] = row[0]
    return limits

"""What each stage reads of a text, so that harmless sentences cannot water down an abusive one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from toxsieve.scoring.members import Members, length_allowance
from toxsieve.scoring.runtime import Logits
from toxsieve.text.passages import pieces
from toxsieve.text.tokens import Indices

# In characters. A short text is only read whole; of a long one, later stages read only this much.
_SHORT, _LONG = 160, 1_200
# In the leading member's logits. Between those lengths, a text as clean as this hides nothing.
_CLEAN = -5.0
# A sentence counts alone from here up: milder ones are often innocent in their context.
_PLAINLY_TOXIC = 1.0
_CONTEXT_ALLOWANCE = 0.5


@dataclass(frozen=True)
class Reading:
    """The first stage's logits, and for each text the part that stands for it."""

    logits: dict[str, Logits]
    parts: list[str]
    # Taken off the toxicity logit of a part that is one sentence of many.
    allowances: NDArray[np.float32]


def first_reading(members: Members, texts: Sequence[str]) -> Reading:
    logits = members.logits(members.first, texts)
    reading = Reading(logits, list(texts), np.zeros(len(texts), np.float32))
    wholes = logits[members.first[0]][:, 0].tolist()
    suspects = {
        row: pieces(text)
        for row, (text, whole) in enumerate(zip(texts, wholes, strict=True))
        if len(text) > (_SHORT if whole > _CLEAN else _LONG)
    }
    for (row, parts), found in zip(suspects.items(), _alone(members, suspects), strict=True):
        allowance = _CONTEXT_ALLOWANCE + length_allowance(len(parts))
        if found.max() > max(_PLAINLY_TOXIC, wholes[row] + allowance):
            reading.parts[row], reading.allowances[row] = parts[found.argmax()], allowance
        elif len(texts[row]) > _LONG:
            reading.parts[row] = _worst_together(parts, found)
    if len(rows := np.flatnonzero(reading.allowances)):
        for name, own in _read_parts(members, members.first, reading, rows).items():
            logits[name][rows] = own
    return reading


def second_reading(members: Members, first: Reading, rows: Indices) -> dict[str, Logits]:
    """Every member's logits for those rows."""
    known = {name: logits[rows] for name, logits in first.logits.items()}
    return known | _read_parts(members, members.later, first, rows)


def _alone(members: Members, suspects: dict[int, list[str]]) -> list[Logits]:
    """The leading member's toxicity logit for each piece of each text."""
    if not suspects:
        return []
    lead = members.first[0]
    found = members.logits([lead], [part for parts in suspects.values() for part in parts])[lead]
    edges = accumulate(map(len, suspects.values()), initial=0)
    return [found[start:end, 0] for start, end in pairwise(edges)]


def _worst_together(parts: list[str], logits: Logits) -> str:
    worst_first = np.argsort(-logits, kind="stable")
    fits = np.cumsum([len(parts[place]) + 1 for place in worst_first]) <= _LONG
    return " ".join(parts[place] for place in np.sort(worst_first[fits]))


def _read_parts(
    members: Members, names: Sequence[str], reading: Reading, rows: Indices
) -> dict[str, Logits]:
    found = members.logits(names, [reading.parts[row] for row in rows])
    for logits in found.values():
        logits[:, 0] -= reading.allowances[rows]
    return found

"""Divides a round's rows by the hash of their text, so that each has one use in every round."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import compress

import numpy as np

from toxsieve_trainer.data.examples import Examples, draw_lots
from toxsieve_trainer.gate.probes import probes
from toxsieve_trainer.retrain.stream import StreamRow, thin

GATE_SHARE = 0.15
CALIBRATION_SHARE = 0.08
FEWEST_LABELS = 300
FEWEST_OF_A_CLASS_FOR_THE_GATE = 8
FEWEST_STREAM_ROWS = 500
_FEWEST_TYPICAL = 50
# Enough to measure a share of flips to within a point, at a bounded cost.
_MOST_TRAFFIC = 3_000


@dataclass(frozen=True)
class People:
    training: Examples
    calibration: Examples
    gate: Examples


@dataclass(frozen=True)
class Material:
    # None where there are too few labels to train and to judge on.
    people: People | None
    stream: list[str]
    # Whether each of `stream` is typical of traffic.
    typical: list[bool]
    # Unused rows, for the gate.
    traffic: list[str]
    replay: Examples | None
    counts: dict[str, int]
    digest: str


def divide(
    stream: Sequence[StreamRow], labelled: Examples | None, replay: Examples | None
) -> Material:
    reserved = draw_lots(probe.text for probe in probes())
    people = None
    if labelled is not None:
        # The last label of a text stands.
        lasts = len(labelled) - 1 - np.unique(labelled.lots[::-1], return_index=True)[1]
        labelled = labelled.select(lasts[~np.isin(labelled.lots[lasts], reserved)])
        people = _people(labelled)
        # A person's label outranks a pseudo-label.
        reserved = np.concatenate([reserved, labelled.lots])
    if replay is not None:
        replay = replay.select(~np.isin(replay.lots, reserved) & (replay.lots >= GATE_SHARE))

    rows = thin(stream)
    lots = draw_lots(row.text for row in rows)
    taught = list(compress(rows, (lots >= GATE_SHARE) & ~np.isin(lots, reserved)))
    unused = list(compress(rows, lots < GATE_SHARE))
    typical = [row for row in unused if row.typical]
    traffic = [row.text for row in (typical if len(typical) >= _FEWEST_TYPICAL else unused)]
    if people and len(traffic) < _FEWEST_TYPICAL:
        traffic += people.gate.texts.tolist()
    digests = [each.digest() for each in (labelled, replay) if each is not None]
    return Material(
        people=people,
        stream=[row.text for row in taught],
        typical=[row.typical for row in taught],
        traffic=traffic[-_MOST_TRAFFIC:],
        replay=replay,
        counts={
            "stream_read": len(stream),
            "stream": len(rows),
            "labelled": 0 if labelled is None else len(labelled),
            "replay": 0 if replay is None else len(replay),
        },
        digest=sha256(np.sort(lots).tobytes() + "".join(digests).encode()).hexdigest()[:16],
    )


def _people(labelled: Examples) -> People | None:
    part = np.digitize(labelled.lots, [GATE_SHARE, GATE_SHARE + CALIBRATION_SHARE])
    gate, calibration, training = (labelled.select(part == number) for number in range(3))
    rarer = min(gate.toxic.sum(), (~gate.toxic).sum())
    enough = len(labelled) >= FEWEST_LABELS and rarer >= FEWEST_OF_A_CLASS_FOR_THE_GATE
    return People(training, calibration, gate) if enough else None

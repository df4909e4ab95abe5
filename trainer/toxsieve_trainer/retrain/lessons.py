"""The rows that a member is tuned on in a round, and how much each kind counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from toxsieve.scoring.cascade import Scores, log_odds
from toxsieve.settings.retrain import PseudoLabelMethod as Method
from toxsieve.snapshot.manifest import Scoring
from toxsieve_trainer.data.counterexamples import counterexamples
from toxsieve_trainer.data.examples import Examples, Floats
from toxsieve_trainer.data.load import for_teachers
from toxsieve_trainer.data.pseudo_labels import pseudo_label
from toxsieve_trainer.recipe import PseudoLabels
from toxsieve_trainer.retrain.material import Material

MOST_PSEUDO_SHARE = 0.8
# Generated sentences to rehearse, for each other row.
_REHEARSAL = 0.15
_MOST_REPLAYED = 10_000


@dataclass(frozen=True)
class Lesson:
    """Rows, and the member's toxicity logit to aim for on each: NaN where a label is the aim."""

    rows: Examples
    aims: Floats

    @classmethod
    def labelled(cls, rows: Examples) -> "Lesson":
        return cls(rows, np.full(len(rows), np.nan, np.float32))

    @classmethod
    def join(cls, parts: Sequence["Lesson"]) -> "Lesson":
        return cls(Examples.join([p.rows for p in parts]), np.concatenate([p.aims for p in parts]))


def pseudo_lesson(texts: list[str], toxicity: Scores, scoring: Scoring, method: Method) -> Lesson:
    rows = for_teachers(texts)
    if method in ("weighted", "confident"):
        rows = pseudo_label(texts, toxicity, scoring.thresholds.review, PseudoLabels(method=method))
    # The teacher's own score teaches more than the side of the threshold that it falls on.
    aim_of = dict(zip(texts, log_odds(toxicity), strict=True))
    return Lesson(rows, np.array([aim_of[text] for text in rows.texts], np.float32))


def whole_lesson(material: Material, pseudo: Lesson | None, seed: int) -> Lesson:
    parts = [Lesson.labelled(material.people.training)] if material.people else []
    if (replay := material.replay) is not None:
        drawn = np.random.default_rng(seed).permutation(len(replay))[:_MOST_REPLAYED]
        parts.append(Lesson.labelled(replay.select(drawn)))
    count = sum(len(part.rows) for part in [*parts, pseudo] if part)
    parts.append(Lesson.labelled(counterexamples(round(_REHEARSAL * count), seed)))
    if pseudo and len(pseudo.rows):
        parts.append(capped(pseudo, sum(float(part.rows.weight.sum()) for part in parts)))
    return Lesson.join(parts)


def capped(pseudo: Lesson, other_weight: float) -> Lesson:
    """Scales pseudo-labels down to their greatest share of the loss."""
    most = other_weight * MOST_PSEUDO_SHARE / (1 - MOST_PSEUDO_SHARE)
    weights = pseudo.rows.weight * min(1.0, most / float(pseudo.rows.weight.sum()))
    return replace(pseudo, rows=replace(pseudo.rows, weight=weights))

"""From the live snapshot and a round's rows to a candidate."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from toxsieve.records import TOXICITY
from toxsieve.scoring.cascade import Scores, calibrated, log_odds
from toxsieve.scoring.members import Members
from toxsieve.scoring.onnx_runtime import CPU
from toxsieve.scoring.runtime import Logits
from toxsieve.settings.retrain import PseudoLabelMethod as Method
from toxsieve.snapshot.manifest import Blend, Calibration, Scoring
from toxsieve_trainer.calibrate.blend import refit
from toxsieve_trainer.data.copies import spliced
from toxsieve_trainer.data.counterexamples import counterexamples
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.load import for_teachers
from toxsieve_trainer.data.pseudo_labels import pseudo_label
from toxsieve_trainer.evaluate.serving import distance_to, escalated, every_logit, in_chunks
from toxsieve_trainer.recipe import PseudoLabels
from toxsieve_trainer.retrain.material import Material, People
from toxsieve_trainer.retrain.tuning import Lesson, Tuner

log = logging.getLogger(__name__)

MOST_PSEUDO_SHARE = 0.8
# Generated sentences to rehearse, for each other row.
_REHEARSAL = 0.15
# Spliced texts for each of the stream's, until there are this many in all.
_SPLICES, _MOST_WITH_SPLICES = 3, 30_000
_MOST_REPLAYED = 10_000
# The adapted second stage's share of the teacher. Without labels it teaches alone.
_LATER_SHARE = 0.85
# Against forgetting: the origin's training rows cannot ship, so its weights stand in. Less is
# needed without labels, when the teacher is the parent's own second stage.
_ORIGIN_SHARE = 0.25
_LABEL_GROWTH = 1.1
_FEWEST_TO_SET_MARGIN = 200
_MOST_TO_CALIBRATE = 5_000
# People's labels are few, and a slope fitted to them alone would move the line for blocking.
_TRUST_IN_PARENT = 25


@dataclass(frozen=True)
class Candidate:
    files: dict[str, bytes]
    scoring: Scoring
    report: dict[str, Any]


def make_candidate(material: Material, method: Method, tuner: Tuner) -> Candidate:
    parent, people = tuner.parent.manifest, material.people
    files, scoring = dict(tuner.parent.files), parent.scoring

    def members() -> Members:
        return Members(parent.members, files, CPU, scoring.first_stage)

    adapted_on = parent.training.get("adapted_on")
    later = [name for name in parent.members if name not in scoring.first_stage]
    if people and _are_new(people.training, adapted_on):
        adapted_on = {"rows": len(people.training), "digest": people.training.digest()}
        for name in later:
            files |= tuner.tune(name, _lesson(material, None, tuner.seed), _ORIGIN_SHARE)
    teacher = _leaning_on(later, scoring.ensemble, _LATER_SHARE if people else 1)
    if people:
        teacher = _calibrated_on(people, teacher, members())

    texts = material.stream or material.traffic
    if teaches := method != "none" and bool(material.stream):
        count = min(_SPLICES * len(texts), max(0, _MOST_WITH_SPLICES - len(texts)))
        texts = texts + spliced(texts, count, tuner.seed)
    log.info(f"labelling {len(texts):,} texts with the ensemble")
    before = every_logit(members(), texts)
    taught = calibrated(before, teacher)[:, 0]
    pseudo = _pseudo_lesson(texts, taught, scoring, method) if teaches else None
    lesson = _lesson(material, pseudo, tuner.seed)
    for name in scoring.first_stage:
        files |= tuner.tune(name, lesson, _ORIGIN_SHARE if people else _ORIGIN_SHARE / 5)

    log.info("recalibrating")
    tuned, real = members(), len(material.stream or material.traffic)
    texts, before = texts[:real], {n: v[:real] for n, v in before.items()}
    after = before | _first_stage_logits(tuned, texts)
    if people:
        ensemble = _calibrated_on(people, scoring.ensemble, tuned)
    else:
        ensemble = _refitted(scoring.ensemble, after, calibrated(before, scoring.ensemble)[:, 0])
    # Both stages must be on one scale, and the stream has far more rows to find it on.
    target = calibrated(after, ensemble)[:, 0]
    new = msgspec.structs.replace(
        scoring,
        first=_refitted(scoring.first, after, target),
        alone={name: _refitted(each, after, target) for name, each in scoring.alone.items()},
        ensemble=ensemble,
    )
    typical = np.array(material.typical, bool)
    if tuned.later and typical.sum() >= _FEWEST_TO_SET_MARGIN:
        share = escalated(before, scoring)[typical].mean()
        distances = distance_to(calibrated(after, new.first)[typical, 0], new.thresholds)
        new = msgspec.structs.replace(
            new,
            margin=float(np.quantile(distances, share)),
            base_rate=float(target[typical].mean()),
        )
    rows = material.counts | {"pseudo_labelled": len(pseudo.rows) if pseudo else 0}
    return Candidate(files, new, {"rows": rows, "method": method, "adapted_on": adapted_on})


def _are_new(labels: Examples, last: dict[str, Any] | None) -> bool:
    """The same labels again, with or without a few more, would only be overfitted."""
    if last is None:
        return True
    grew_a_little = last["rows"] < len(labels) < _LABEL_GROWTH * last["rows"]
    return labels.digest() != last["digest"] and not grew_a_little


def _pseudo_lesson(texts: list[str], toxicity: Scores, scoring: Scoring, method: Method) -> Lesson:
    rows = for_teachers(texts)
    if method in ("weighted", "confident"):
        rows = pseudo_label(texts, toxicity, scoring.thresholds.review, PseudoLabels(method=method))
    # The teacher's own score teaches more than the side of the threshold that it falls on.
    aim_of = dict(zip(texts, log_odds(toxicity), strict=True))
    return Lesson(rows, np.array([aim_of[text] for text in rows.texts], np.float32))


def _lesson(material: Material, pseudo: Lesson | None, seed: int) -> Lesson:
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


def _first_stage_logits(members: Members, texts: Sequence[str]) -> dict[str, Logits]:
    chunks = in_chunks(lambda chunk: members.logits(members.first, chunk), texts)
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in members.first}


def _leaning_on(later: Sequence[str], calibration: Calibration, share: float) -> Calibration:
    blend = calibration[TOXICITY]
    total, theirs = sum(blend.weights.values()), sum(blend.weights[name] for name in later)
    if not later or theirs >= share * total:
        return calibration
    scales = (total * (1 - share) / (total - theirs), total * share / theirs)
    weights = {name: weight * scales[name in later] for name, weight in blend.weights.items()}
    return calibration | {TOXICITY: Blend(weights, blend.bias)}


def _calibrated_on(people: People, calibration: Calibration, members: Members) -> Calibration:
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

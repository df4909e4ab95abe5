"""From the live snapshot and a round's rows to a candidate."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toxsieve.records import TOXICITY
from toxsieve.scoring.cascade import calibrated
from toxsieve.scoring.members import Members
from toxsieve.scoring.onnx_runtime import CPU
from toxsieve.settings.retrain import PseudoLabelMethod as Method
from toxsieve.snapshot.manifest import Blend, Calibration, Scoring
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.remixes import spliced
from toxsieve_trainer.evaluate.serving import every_logit
from toxsieve_trainer.retrain.lessons import pseudo_lesson, whole_lesson
from toxsieve_trainer.retrain.material import Material
from toxsieve_trainer.retrain.recalibration import calibrated_on, recalibrated
from toxsieve_trainer.retrain.tuning import Tuner

log = logging.getLogger(__name__)

# Spliced texts for each of the stream's, until there are this many in all.
_SPLICES, _MOST_WITH_SPLICES = 3, 30_000
# The adapted second stage's share of the teacher. Without labels it teaches alone.
_LATER_SHARE = 0.85
# Against forgetting: the origin's training rows cannot ship, so its weights stand in. Less is
# needed without labels, when the teacher is the parent's own second stage.
_ORIGIN_SHARE = 0.25
_LABEL_GROWTH = 1.1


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
            files |= tuner.tune(name, whole_lesson(material, None, tuner.seed), _ORIGIN_SHARE)
    teacher = _leaning_on(later, scoring.ensemble, _LATER_SHARE if people else 1)
    if people:
        teacher = calibrated_on(people, teacher, members())

    texts = real_texts = material.stream or material.traffic
    if teaches := method != "none" and bool(material.stream):
        count = min(_SPLICES * len(texts), max(0, _MOST_WITH_SPLICES - len(texts)))
        texts = texts + spliced(texts, count, tuner.seed)
    log.info(f"labelling {len(texts):,} texts with the ensemble")
    before = every_logit(members(), texts)
    taught = calibrated(before, teacher)[:, 0]
    pseudo = pseudo_lesson(texts, taught, scoring, method) if teaches else None
    lesson = whole_lesson(material, pseudo, tuner.seed)
    for name in scoring.first_stage:
        files |= tuner.tune(name, lesson, _ORIGIN_SHARE if people else _ORIGIN_SHARE / 5)

    log.info("recalibrating")
    real = {name: logits[: len(real_texts)] for name, logits in before.items()}
    new = recalibrated(scoring, members(), material, real)
    rows = material.counts | {"pseudo_labelled": len(pseudo.rows) if pseudo else 0}
    return Candidate(files, new, {"rows": rows, "method": method, "adapted_on": adapted_on})


def _are_new(labels: Examples, last: dict[str, Any] | None) -> bool:
    """The same labels again, with or without a few more, would only be overfitted."""
    if last is None:
        return True
    grew_a_little = last["rows"] < len(labels) < _LABEL_GROWTH * last["rows"]
    return labels.digest() != last["digest"] and not grew_a_little


def _leaning_on(later: Sequence[str], calibration: Calibration, share: float) -> Calibration:
    blend = calibration[TOXICITY]
    total, theirs = sum(blend.weights.values()), sum(blend.weights[name] for name in later)
    if not later or theirs >= share * total:
        return calibration
    scales = (total * (1 - share) / (total - theirs), total * share / theirs)
    weights = {name: weight * scales[name in later] for name, weight in blend.weights.items()}
    return calibration | {TOXICITY: Blend(weights, blend.bias)}

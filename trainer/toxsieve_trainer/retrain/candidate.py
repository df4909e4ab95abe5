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
from toxsieve.text.language import ENGLISH
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.remixes import remixed
from toxsieve_trainer.evaluate.serving import every_logit
from toxsieve_trainer.retrain.lessons import Lesson, pseudo_lesson, whole_lesson
from toxsieve_trainer.retrain.material import Material
from toxsieve_trainer.retrain.recalibration import calibrated_on, recalibrated
from toxsieve_trainer.retrain.tuning import Tuner

log = logging.getLogger(__name__)

# Remixed texts for each of the stream's, and the most texts that they may bring it to.
_REMIXES_WITH_LABELS, _REMIXES_WITHOUT = (3, 30_000), (12, 100_000)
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
    adapted, scoring = dict(tuner.parent.files), parent.scoring

    def members(files: dict[str, bytes]) -> Members:
        return Members(parent.members, files, CPU, scoring.first_stage)

    def with_first_stage_tuned(pseudo: Lesson | None) -> dict[str, bytes]:
        lesson, tuned = whole_lesson(material, pseudo, tuner.seed), dict(adapted)
        for name in scoring.first_stage:
            tuned |= tuner.tune(name, lesson, _ORIGIN_SHARE if people else _ORIGIN_SHARE / 5)
        return tuned

    adapted_on = parent.training.get("adapted_on")
    later = [name for name in parent.members if name not in scoring.first_stage]
    if people and _are_new(people.training, adapted_on):
        adapted_on = {"rows": len(people.training), "digest": people.training.digest()}
        for name in later:
            adapted |= tuner.tune(name, whole_lesson(material, None, tuner.seed), _ORIGIN_SHARE)
    if people:
        # On a few labels the second stage alone is no better than the first; together they are.
        files = with_first_stage_tuned(None)
        teacher = calibrated_on(people, scoring.ensemble, members(files))
    else:
        files, teacher = adapted, _by_only(later, scoring.ensemble)

    texts = real_texts = material.stream or material.traffic
    if teaches := method != "none" and bool(material.stream):
        each, most = _REMIXES_WITH_LABELS if people else _REMIXES_WITHOUT
        count = min(each * len(texts), max(0, most - len(texts)))
        texts = texts + remixed(texts, count, tuner.seed, in_english=ENGLISH in parent.languages)
    log.info(f"labelling {len(texts):,} texts with the ensemble")
    logits, pseudo = every_logit(members(files), texts), None
    if teaches:
        pseudo = pseudo_lesson(texts, calibrated(logits, teacher)[:, 0], scoring, method)
        files = with_first_stage_tuned(pseudo)

    log.info("recalibrating")
    before = every_logit(members(adapted), real_texts, later=False)
    before |= {name: logits[name][: len(real_texts)] for name in later}
    new = recalibrated(scoring, members(files), material, before)
    rows = material.counts | {"pseudo_labelled": len(pseudo.rows) if pseudo else 0}
    return Candidate(files, new, {"rows": rows, "method": method, "adapted_on": adapted_on})


def _are_new(labels: Examples, last: dict[str, Any] | None) -> bool:
    """The same labels again, with or without a few more, would only be overfitted."""
    if last is None:
        return True
    grew_a_little = last["rows"] < len(labels) < _LABEL_GROWTH * last["rows"]
    return labels.digest() != last["digest"] and not grew_a_little


def _by_only(names: Sequence[str], calibration: Calibration) -> Calibration:
    """Gives those members all of toxicity's weight."""
    blend = calibration[TOXICITY]
    scale = sum(blend.weights.values()) / sum(blend.weights[name] for name in names)
    weights = {name: weight * scale * (name in names) for name, weight in blend.weights.items()}
    return calibration | {TOXICITY: Blend(weights, blend.bias)}

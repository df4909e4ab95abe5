"""Every member's and every stage's scores, from the graphs that the worker runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from toxsieve.scoring.cascade import Cascade, Mask, Scores, calibrated, distance
from toxsieve.scoring.members import Members
from toxsieve.scoring.onnx_runtime import CPU
from toxsieve.scoring.parallel import in_parallel, usable_cores
from toxsieve.scoring.policy import Policy, PolicyFile
from toxsieve.scoring.reading import first_reading, second_reading
from toxsieve.scoring.runtime import Logits, Runtime
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Scoring, Thresholds

Result = TypeVar("Result")


CASCADE = "cascade"
FIRST_STAGE = "first_stage"
FULL_ENSEMBLE = "full_ensemble"


def in_chunks(work: Callable[[list[str]], Result], texts: Sequence[str]) -> list[Result]:
    """The work's result for each chunk of the texts, done on all cores with progress shown."""
    results = []
    with tqdm(total=len(texts), desc="scoring", unit=" rows", delay=3, mininterval=5) as bar:
        for count, result in in_parallel(
            lambda chunk: (len(chunk), work(chunk)), texts, len, usable_cores()
        ):
            results.append(result)
            bar.update(count)
    return results


def every_logit(members: Members, texts: Sequence[str], *, later: bool = True) -> dict[str, Logits]:
    """Each member's, or without `later` the first stage's alone."""

    def read(chunk: list[str]) -> dict[str, Logits]:
        first = first_reading(members, chunk)
        return second_reading(members, first, np.arange(len(chunk))) if later else first.logits

    chunks = in_chunks(read, texts)
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def served(snapshot: Snapshot, texts: Sequence[str]) -> Scores:
    """The toxicity of prepared texts, at the cost of the cascade alone."""
    cascade, scoring = Cascade(snapshot, CPU), snapshot.manifest.scoring
    policy = Policy(PolicyFile.read(None), scoring.thresholds, list(scoring.ensemble))
    chunks = in_chunks(lambda c: cascade.score(c, policy.limits([None] * len(c)))[0], texts)
    return np.concatenate(chunks)[:, 0]


def distance_to(toxicity: Scores, thresholds: Thresholds) -> Scores:
    return distance(toxicity[:, None], np.array([[thresholds.review, thresholds.block]], float))


def escalated(logits: Mapping[str, Logits], scoring: Scoring) -> Mask:
    return distance_to(calibrated(logits, scoring.first)[:, 0], scoring.thresholds) < scoring.margin


def stage_scores(logits: Mapping[str, Logits], scoring: Scoring) -> dict[str, Scores]:
    """The scores as served, then those of the full ensemble, the first stage and each member."""
    alone = {name: calibrated(logits, calibration) for name, calibration in scoring.alone.items()}
    first, full = calibrated(logits, scoring.first), calibrated(logits, scoring.ensemble)
    cascade = np.where(escalated(logits, scoring)[:, None], full, first)
    return {CASCADE: cascade, FULL_ENSEMBLE: full, FIRST_STAGE: first, **alone}


@dataclass(frozen=True)
class Verdicts:
    """What one snapshot makes of some texts."""

    toxicity: dict[str, Scores]
    flags: dict[str, Mask]
    # As served.
    blocked: Mask
    escalated: Mask


class Judge:
    def __init__(self, snapshot: Snapshot, runtime: Runtime = CPU) -> None:
        self._members = Cascade(snapshot, runtime).members
        self.scoring = snapshot.manifest.scoring

    def __call__(self, texts: Sequence[str]) -> Verdicts:
        logits = every_logit(self._members, texts)
        toxicity = {name: s[:, 0] for name, s in stage_scores(logits, self.scoring).items()}
        flags = {name: each >= self.scoring.thresholds.review for name, each in toxicity.items()}
        blocked = toxicity[CASCADE] >= (self.scoring.thresholds.block or np.inf)
        return Verdicts(toxicity, flags, blocked, escalated(logits, self.scoring))

"""Every member's and every stage's scores, from the graphs that the worker runs."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from toxsieve.scoring.cascade import Mask, Scores, calibrated, in_band
from toxsieve.scoring.members import Members
from toxsieve.scoring.parallel import in_parallel
from toxsieve.scoring.runtime import Logits
from toxsieve.snapshot.manifest import Scoring

Result = TypeVar("Result")


CASCADE = "cascade"
FIRST_STAGE = "first_stage"
FULL_ENSEMBLE = "full_ensemble"


def in_chunks(work: Callable[[list[str]], Result], texts: Sequence[str]) -> list[Result]:
    """The work's result for each chunk of the texts, done on all cores with progress shown."""
    results = []
    with tqdm(total=len(texts), desc="scoring", unit=" rows", delay=3, mininterval=5) as bar:
        for count, result in in_parallel(
            lambda chunk, _: (len(chunk), work(chunk)), enumerate(texts)
        ):
            results.append(result)
            bar.update(count)
    return results


def every_logit(members: Members, names: list[str], texts: Sequence[str]) -> dict[str, Logits]:
    chunks = in_chunks(lambda chunk: members.logits(names, chunk), texts)
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in names}


def escalated(logits: Mapping[str, Logits], scoring: Scoring) -> Mask:
    return in_band(calibrated(logits, scoring.first)[:, 0], scoring.band)


def stage_scores(logits: Mapping[str, Logits], scoring: Scoring) -> dict[str, Scores]:
    """The scores as served, then those of the full ensemble, the first stage and each member."""
    alone = {name: calibrated(logits, calibration) for name, calibration in scoring.alone.items()}
    first, full = calibrated(logits, scoring.first), calibrated(logits, scoring.ensemble)
    served = np.where(escalated(logits, scoring)[:, None], full, first)
    return {CASCADE: served, FULL_ENSEMBLE: full, FIRST_STAGE: first, **alone}

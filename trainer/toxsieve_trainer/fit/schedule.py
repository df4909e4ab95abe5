"""Which rows each step trains on, and at what learning rate."""

import math
from itertools import count

import numpy as np

from toxsieve.text.tokens import Indices
from toxsieve_trainer.data.examples import Examples, Floats
from toxsieve_trainer.recipe import Trained

_SORTED_BATCHES = 64
_WARM_UP_SHARE = 0.06


def draw_chances(examples: Examples, member: Trained) -> Floats:
    """Each row's chance of being in an epoch. Rare toxic rows teach more than the many others."""
    keep, toxic = examples.keep, examples.toxic
    if member.harmless_per_toxic is None:
        return keep
    share = min(1.0, member.harmless_per_toxic * keep[toxic].sum() / keep[~toxic].sum())
    return np.where(toxic, keep, keep * share)


def plan_batches(widths: Indices, keep: Floats, member: Trained, seed: int) -> list[Indices]:
    """Every step's rows. Each epoch draws rows by `keep`, and a batch holds like widths."""
    size = member.batch_size
    steps = max(member.fewest_steps, math.ceil(member.epochs * float(keep.sum()) / size))
    steps = max(member.cycles, min(steps, member.most_steps or steps))
    batches: list[Indices] = []
    for epoch in count():
        if len(batches) >= steps:
            break
        random = np.random.default_rng([seed, epoch])
        rows = random.permutation(np.flatnonzero(random.random(len(keep)) < keep))
        for start in range(0, len(rows), size * _SORTED_BATCHES):
            pool = rows[start : start + size * _SORTED_BATCHES]
            pool[:] = pool[np.argsort(widths[pool], kind="stable")]
        batches += [rows[s : s + size] for s in random.permutation(np.arange(0, len(rows), size))]
    return batches[:steps]


def learning_rate(step: int, steps: int, member: Trained) -> float:
    """A short warm-up, then a cosine from the full rate to nothing in each cycle."""
    through_cycle = step * member.cycles % steps / steps
    warm = min(1.0, (step + 1) / (_WARM_UP_SHARE * steps / member.cycles))
    return member.learning_rate * warm * (1 + math.cos(math.pi * through_cycle)) / 2


def ends_cycle(step: int, steps: int, member: Trained) -> bool:
    return (step + 1) * member.cycles // steps > step * member.cycles // steps

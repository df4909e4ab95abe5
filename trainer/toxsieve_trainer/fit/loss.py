"""What each head should say for each row, and how much each row counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from toxsieve.scoring.runtime import Logits
from toxsieve.text.tokens import Indices
from toxsieve_trainer.data.examples import Examples, Floats
from toxsieve_trainer.fit.networks import HEADS
from toxsieve_trainer.recipe import Trained

_TOXICITY_HEADS = [0, HEADS - 1]
_AUXILIARY_WEIGHT = 0.25
_SUREST_AIM = 8


def identity_weights(examples: Examples) -> Floats:
    """Stresses the rows that a biased model gets wrong. The mean is 1."""
    identity, toxic = examples.mentions_identity, examples.toxic
    quarters = 1.0 + identity + (toxic & ~identity) + (~toxic & identity)
    weights: Floats = (quarters / quarters.mean()).astype(np.float32)
    return weights


@dataclass(frozen=True)
class Loss:
    aim_weight: float
    targets: Tensor  # NaN where unknown.
    weights: Tensor
    shifts: Tensor
    aims: Tensor  # The teacher's toxicity logits, or NaN.

    @classmethod
    def of(cls, examples: Examples, member: Trained, teacher: Logits) -> Self:
        """`teacher` has a logit for each row and label, or NaN."""
        targets = np.column_stack([examples.toxic, examples.targets[:, 1:], examples.targets[:, 0]])
        taught = expit(teacher[:, 0] + examples.shift)
        targets[:, 0] += member.teacher_weight * np.nan_to_num(taught - targets[:, 0])
        targets[~examples.labelled, 0] = taught[~examples.labelled]
        subtypes = targets[:, 1:-1]
        np.copyto(subtypes, expit(teacher[:, 1:]), where=np.isnan(subtypes))
        if not member.auxiliary_targets:
            targets[:, 1:] = np.nan
        weights = examples.weight * (identity_weights(examples) if member.identity_weights else 1)
        aims = teacher[:, 0].clip(-_SUREST_AIM, _SUREST_AIM)
        arrays = (targets, weights, examples.shift, aims)
        return cls(member.logit_weight, *map(torch.tensor, arrays))

    def __call__(self, logits: Tensor, rows: Indices) -> Tensor:
        targets, weights, shifts, aims = (
            tensor[rows].to(logits.device)
            for tensor in (self.targets, self.weights, self.shifts, self.aims)
        )
        shifted = logits.new_zeros(HEADS)
        shifted[_TOXICITY_HEADS] = 1
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits + shifts.unsqueeze(1) * shifted, targets.nan_to_num(), reduction="none"
        )
        losses = losses * ~targets.isnan()
        # Cross-entropy hardly tells 1% from 0.1%, and so loses the teacher's order of mild texts.
        misses = torch.nn.functional.huber_loss(logits[:, 0], aims.nan_to_num(), reduction="none")
        main = losses[:, 0] + self.aim_weight * misses * ~aims.isnan()
        return ((main + _AUXILIARY_WEIGHT * losses[:, 1:].sum(dim=1)) * weights).mean()

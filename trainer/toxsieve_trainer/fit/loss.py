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


def identity_weights(examples: Examples) -> Floats:
    """Stresses the rows that a biased model gets wrong. The mean is 1."""
    identity, toxic = examples.mentions_identity, examples.toxic
    quarters = 1.0 + identity + (toxic & ~identity) + (~toxic & identity)
    weights: Floats = (quarters / quarters.mean()).astype(np.float32)
    return weights


@dataclass(frozen=True)
class Loss:
    targets: Tensor  # NaN where unknown.
    weights: Tensor
    shifts: Tensor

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
        return cls(*(torch.tensor(array) for array in (targets, weights, examples.shift)))

    def __call__(self, logits: Tensor, rows: Indices) -> Tensor:
        targets, weights, shifts = (
            tensor[rows].to(logits.device) for tensor in (self.targets, self.weights, self.shifts)
        )
        shifted = logits.new_zeros(HEADS)
        shifted[_TOXICITY_HEADS] = 1
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits + shifts.unsqueeze(1) * shifted, targets.nan_to_num(), reduction="none"
        )
        losses = losses * ~targets.isnan()
        return ((losses[:, 0] + _AUXILIARY_WEIGHT * losses[:, 1:].sum(dim=1)) * weights).mean()

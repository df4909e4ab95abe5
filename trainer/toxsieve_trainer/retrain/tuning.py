"""Trains one of the parent's members further, without letting it forget."""

from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np
import torch

from toxsieve.scoring.runtime import Logits
from toxsieve.snapshot.folder import Snapshot
from toxsieve_trainer.export.member import export_weights, restore
from toxsieve_trainer.fit.architecture import LinearShape, TransformerShape
from toxsieve_trainer.fit.checkpoint import Checkpoint
from toxsieve_trainer.fit.loop import fit
from toxsieve_trainer.recipe import Inherited
from toxsieve_trainer.retrain.lessons import Lesson

_SETTINGS = {
    TransformerShape: Inherited(epochs=3, most_steps=1_500, batch_size=32, learning_rate=8e-5),
    LinearShape: Inherited(epochs=3, most_steps=6_000, batch_size=64, learning_rate=0.025),
}
_OTHERS = Inherited(epochs=3, fewest_steps=150, most_steps=6_000, batch_size=64, learning_rate=2e-3)
# For lessons that are mostly a teacher's exact scores, which bear closer learning than labels do.
_WHEN_TAUGHT = {
    LinearShape: Inherited(epochs=3, most_steps=3_000, batch_size=64, learning_rate=0.012),
}
_OTHERS_WHEN_TAUGHT = msgspec.structs.replace(
    _OTHERS, learning_rate=1e-3, vector_pace=10, logit_weight=1
)
_ORIGIN_SHARE_AT_START = 0.6


@dataclass(frozen=True)
class Tuner:
    parent: Snapshot
    # The snapshot that the rounds began from. Held only to its parent, a model drifts for good.
    origin: Snapshot
    checkpoints: Path
    device: torch.device
    seed: int

    def tune(self, name: str, lesson: Lesson, origin_share: float) -> dict[str, bytes]:
        """The member's changed files, in which the origin's weights have that share."""
        model = restore(self.parent, name)
        settings = _SETTINGS.get(type(model.architecture), _OTHERS)
        if np.isnan(lesson.aims).mean() < 0.5:
            settings = (_SETTINGS | _WHEN_TAUGHT).get(type(model.architecture), _OTHERS_WHEN_TAUGHT)
        member = msgspec.structs.replace(settings, teacher_weight=1.0)
        rows = replace(lesson.rows, weight=lesson.rows.weight / lesson.rows.weight.mean())
        # Subtypes that no row gives are held to what the member says now.
        teacher: Logits = model.predict(rows.texts.tolist(), self.device)
        teacher[:, 0] = lesson.aims
        origin = restore(self.origin, name).network
        _move_towards(model.network, origin, _ORIGIN_SHARE_AT_START)
        inputs = (self.parent.manifest.id, member, rows.digest(), lesson.aims.tobytes(), self.seed)
        model = fit(
            name,
            model,
            member,
            rows,
            teacher=teacher,
            checkpoint=Checkpoint.named(self.checkpoints, name, *inputs),
            device=self.device,
            seed=crc32(f"{self.seed} {name}".encode()) // 2,
        )
        _move_towards(model.network, origin, origin_share)
        return export_weights(name, model, self.parent, rows.texts.tolist())


@torch.no_grad()
def _move_towards(network: torch.nn.Module, other: torch.nn.Module, share: float) -> None:
    for own, theirs in zip(network.parameters(), other.parameters(), strict=True):
        own.lerp_(theirs, share)

"""Trains a recipe's members, teachers before students."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np
import torch

from toxsieve.records import MAX_TEXT_CHARACTERS, TOXICITY
from toxsieve.scoring.runtime import Logits
from toxsieve_trainer.data.copies import with_copies
from toxsieve_trainer.data.counterexamples import counterexamples
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.load import for_teachers
from toxsieve_trainer.data.remixes import lone_sentences, reworded
from toxsieve_trainer.fit.checkpoint import Checkpoint
from toxsieve_trainer.fit.loop import fit
from toxsieve_trainer.fit.model import Model
from toxsieve_trainer.fit.opinions import opinion, pooled
from toxsieve_trainer.recipe import Embedded, Recipe, Trained, teachers_of

# Changing these needs no new training.
_APPLIED_AFTERWARDS = ("ensembling", "serve", "blend_weight", "teaches_up_to")


@dataclass(frozen=True)
class Trainer:
    recipe: Recipe
    # Gives the named member as it stands before training.
    start: Callable[[str], Model]
    # Changes with whatever `start` reads from outside the recipe.
    origin: str
    checkpoints: Path
    device: torch.device

    def train_all(self, examples: Examples) -> dict[str, Model]:
        """The served members."""
        models: dict[str, Model] = {}
        for name in self.recipe.order:
            models[name] = self.train(name, examples, models)
        return {name: models[name] for name in self.recipe.served}

    def train(self, name: str, examples: Examples, teachers: Mapping[str, Model]) -> Model:
        member = self.recipe.members[name]
        # Members that differ only in name should still differ in their weights.
        seed = crc32(f"{self.recipe.seed} {name}".encode()) // 2
        torch.manual_seed(seed)
        model = self.start(name)
        if not isinstance(member, Trained):
            return model
        rows, taught = self._taught(member, examples, teachers)
        # Teachers have no say on the counterexamples, which are there because models err on them.
        generated = counterexamples(member.counterexamples, seed)
        taught = np.concatenate([taught, np.full_like(generated.targets, np.nan)])
        is_generated = np.arange(len(taught)) >= len(rows)
        rows, originals = with_copies(
            Examples.join([rows, generated]), member, generated=is_generated, seed=seed
        )
        model = fit(
            name,
            model,
            member,
            rows,
            teacher=taught[originals],
            checkpoint=self._checkpoint(name, examples),
            device=self.device,
            seed=seed,
        )
        labels = {TOXICITY}
        if member.auxiliary_targets:
            labels.update(examples.labels, *(teachers[each].labels for each in member.teachers))
        return replace(model, labels=[label for label in model.labels if label in labels])

    def _taught(
        self, member: Trained, examples: Examples, teachers: Mapping[str, Model]
    ) -> tuple[Examples, Logits]:
        """The rows and any made from them, with the teachers' logits, or NaN."""
        if not member.teachers:
            return examples, np.full_like(examples.targets, np.nan)
        seed, texts = self.recipe.seed, examples.texts.tolist()
        sentences = for_teachers(lone_sentences(examples, member.taught_sentences, seed))
        remixed = for_teachers(reworded(texts, member.reworded_sentences, seed))
        rows = Examples.join([examples, sentences, remixed])
        lengths = np.fromiter(map(len, rows.texts), np.int64, len(rows))
        opinions = np.full((len(member.teachers), *rows.targets.shape), np.nan, np.float32)
        for name, logits in zip(member.teachers, opinions, strict=True):
            read = lengths <= (self.recipe.members[name].teaches_up_to or MAX_TEXT_CHARACTERS)
            if member.teachers[name] < max(member.teachers.values()):
                read[len(rows) - len(remixed) :] = False
            saved = self._opinion_checkpoint(name, examples)
            logits[read] = opinion(teachers[name], rows.texts[read], saved, self.device)
        return rows, pooled(opinions, list(member.teachers.values()))

    def _checkpoint(self, name: str, examples: Examples) -> Checkpoint:
        member = self.recipe.members[name]
        reads_words = isinstance(member, Embedded) and not member.subwords_from
        settings = msgspec.to_builtins(member)
        vector_files = [Path(path).stat() for path in self.recipe.words.vectors if reads_words]
        return Checkpoint.named(
            self.checkpoints,
            name,
            {k: v for k, v in settings.items() if k not in _APPLIED_AFTERWARDS},
            self.recipe.seed,
            self.recipe.words if reads_words else None,
            [(file.st_size, file.st_mtime_ns) for file in vector_files],
            self.origin,
            examples.digest(),
            [self._opinion_checkpoint(each, examples).path.name for each in teachers_of(member)],
        )

    def _opinion_checkpoint(self, name: str, examples: Examples) -> Checkpoint:
        member = self.recipe.members[name]
        trained = self._checkpoint(name, examples).path.name if isinstance(member, Trained) else ""
        return Checkpoint.named(self.checkpoints, f"{name}-logits", trained, member)

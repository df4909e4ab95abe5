"""From labelled rows to a sealed snapshot: fit, export, calibrate."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from toxsieve.errors import SettingsError
from toxsieve.scoring.cascade import Cascade
from toxsieve.scoring.members import Members
from toxsieve.scoring.onnx_runtime import CPU
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve.snapshot.manifest import FORMAT, Manifest, Member
from toxsieve.text.language import ENGLISH, other_language
from toxsieve.text.prepare import VERSION as TEXT_VERSION
from toxsieve_trainer.calibrate.scoring import as_traffic, fit_scoring
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.pseudo_labels import pseudo_label
from toxsieve_trainer.data.split import traffic_weights
from toxsieve_trainer.data.vocabulary import build_vocabulary
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import every_logit, in_chunks, stage_scores
from toxsieve_trainer.export.member import export, restore
from toxsieve_trainer.fit import start
from toxsieve_trainer.fit.members import Trainer
from toxsieve_trainer.fit.model import Model
from toxsieve_trainer.recipe import Classifier, Inherited, Ngrams, Recipe, Transformer

log = logging.getLogger(__name__)

_LANGUAGE_SAMPLE = 5_000
_LANGUAGE_SHARE = 0.05


def train(
    recipe: Recipe,
    training: Examples,
    validation: Examples,
    *,
    unlabelled: Sequence[str] = (),
    checkpoints: Path,
    device: torch.device,
) -> Snapshot:
    log.info(f"training on {len(training):,} rows, validating on {len(validation):,}, on {device}")
    parent = _parent(recipe)
    trainer = _trainer(recipe, training, parent, checkpoints, device)
    # A member that cannot be had should stop the run now, not after the others have trained.
    for name in recipe.members:
        trainer.start(name)

    snapshot = _snapshot(trainer, training, training, validation, parent)
    if unlabelled:
        both = Examples.join([training, _pseudo_labelled(recipe, snapshot, unlabelled)])
        snapshot = _snapshot(trainer, both, training, validation, parent)
    return snapshot


def _parent(recipe: Recipe) -> Snapshot | None:
    inherited = {name for name, member in recipe.members.items() if isinstance(member, Inherited)}
    if not inherited:
        return None
    parent = Snapshot.read(BUNDLED)
    if missing := inherited - parent.manifest.members.keys():
        raise SettingsError(
            f"the bundled model has no member {', '.join(missing)} to inherit; "
            f"it has {', '.join(parent.manifest.members)}"
        )
    return parent


def _trainer(
    recipe: Recipe,
    training: Examples,
    parent: Snapshot | None,
    checkpoints: Path,
    device: torch.device,
) -> Trainer:
    word_vectors = cache(lambda: build_vocabulary(training.texts, recipe.words))

    def start_member(name: str) -> Model:
        member = recipe.members[name]
        if isinstance(member, Inherited):
            assert parent is not None
            return restore(parent, name)
        if isinstance(member, Transformer):
            return start.start_transformer(member)
        if isinstance(member, Ngrams):
            return start.start_ngrams(member)
        if isinstance(member, Classifier):
            return start.start_classifier(member)
        return start.start_embedded(member, word_vectors)

    return Trainer(recipe, start_member, parent.manifest.id if parent else "", checkpoints, device)


def _snapshot(
    trainer: Trainer,
    rows: Examples,
    labelled: Examples,
    validation: Examples,
    parent: Snapshot | None,
) -> Snapshot:
    """Trains on `rows`, which are the `labelled` ones and any pseudo-labelled."""
    recipe, texts = trainer.recipe, validation.texts.tolist()
    models = trainer.train_all(rows)
    members: dict[str, Member] = {}
    files: dict[str, bytes] = {}
    for name, model in models.items():
        log.info(f"exporting {name}")
        members[name], own_files = export(name, model, texts)
        files |= own_files

    # Calibration sees the exported graphs' logits, so it takes in what quantising changed.
    logits = every_logit(Members(members, files, CPU, recipe.first), texts)
    folds = _out_of_fold(trainer, labelled) if recipe.threshold == "out_of_fold" else []
    knows = {name: model.labels for name, model in models.items()}
    scoring = fit_scoring(recipe, logits, knows, validation, folds)

    stages = {n: as_traffic(s[:, 0], validation) for n, s in stage_scores(logits, scoring).items()}
    report: dict[str, Any] = {
        "recipe": _without_paths(recipe),
        "rows": {
            "training": len(labelled),
            "pseudo_labelled": len(rows) - len(labelled),
            "validation": len(validation),
        },
        "validation": {
            name: {"auc": stage.auc(), "f1": stage.decisions(scoring.thresholds.review).f1}
            for name, stage in stages.items()
        },
    }
    manifest = Manifest(
        format=FORMAT,
        id="",
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        parent=parent.manifest.id if parent else None,
        text_version=TEXT_VERSION,
        languages=_languages(recipe, labelled, parent),
        members=members,
        scoring=scoring,
        training=report,
        files={},
    )
    return Snapshot.seal(manifest, files)


def _languages(recipe: Recipe, examples: Examples, parent: Snapshot | None) -> list[str]:
    """The recipe's, or else the parent's and those that the labelled rows are often in."""
    if recipe.languages is not None:
        return recipe.languages
    sample = examples.texts[np.argsort(examples.lots)[:_LANGUAGE_SAMPLE]]
    counts = Counter(other_language(text, [ENGLISH]) or ENGLISH for text in sample)
    common = {code for code, count in counts.items() if count >= _LANGUAGE_SHARE * len(sample)}
    return sorted(common.union(parent.manifest.languages if parent else []))


def _out_of_fold(trainer: Trainer, examples: Examples) -> list[Scored]:
    """Trains the first member once for each fold, without teachers, which have seen every fold."""
    name, count = trainer.recipe.first[0], trainer.recipe.folds
    untaught = msgspec.structs.replace(trainer.recipe.members[name], teachers={})
    recipe = msgspec.structs.replace(trainer.recipe, members={name: untaught}, first_stage=[name])
    # The hash's leading digits chose the validation rows; the later ones choose the fold.
    fold_of = (examples.lots * 2**32).astype(np.int64) % count
    weights = traffic_weights(examples)
    folds = []
    for fold in range(count):
        log.info(f"fold {fold + 1} of {count}")
        held_out = (fold_of == fold) & (weights > 0)
        model = replace(trainer, recipe=recipe).train(name, examples.select(fold_of != fold), {})
        logits = model.predict(examples.texts[held_out].tolist(), trainer.device)[:, 0]
        folds.append(Scored(logits.astype(np.float64), examples.toxic[held_out], weights[held_out]))
    return folds


def _pseudo_labelled(recipe: Recipe, teacher: Snapshot, texts: Sequence[str]) -> Examples:
    cascade = Cascade(teacher, CPU)
    chunks = in_chunks(lambda chunk: cascade.score(chunk, "ensemble")[0][:, 0], texts)
    review = teacher.manifest.scoring.thresholds.review
    pseudo = pseudo_label(texts, np.concatenate(chunks), review, recipe.pseudo_labels)
    log.info(
        f"pseudo-labelled {len(pseudo):,} of {len(texts):,} texts, {pseudo.toxic.sum():,} as toxic"
    )
    return pseudo


def _without_paths(recipe: Recipe) -> dict[str, Any]:
    """A snapshot travels, and should not describe the machine that made it."""
    fields: dict[str, Any] = msgspec.to_builtins(recipe)

    def short(name: str) -> str:
        return Path(name).name if Path(name).exists() else name

    fields["words"]["vectors"] = list(map(short, recipe.words.vectors))
    for member in fields["members"].values():
        if "model" in member:
            member["model"] = short(member["model"])
        if "subwords_from" in member:
            member["subwords_from"] = list(map(short, member["subwords_from"]))
    return fields

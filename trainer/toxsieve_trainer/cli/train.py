"""Train, calibrate and export a snapshot, and publish it to a registry."""

import argparse
import shlex
import shutil
from hashlib import sha256
from pathlib import Path

import msgspec

from toxsieve.settings import ColumnSettings, LabelSettings, ModelSettings
from toxsieve.snapshot.manifest import Manifest
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.cli.registry import DEFAULT_REGISTRY
from toxsieve_trainer.cli.sources import add_files
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.data.pseudo_labels import unseen
from toxsieve_trainer.data.split import split
from toxsieve_trainer.recipe import Recipe, built_in_names, load_recipe


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recipe", default="default", help=f"A TOML file, or: {', '.join(built_in_names())}."
    )
    add_files(parser, "--data", "Labelled tables.", required=True)
    add_files(parser, "--unlabelled", "Texts to pseudo-label and train on too.")
    add_files(parser, "--vectors", "Word vector files, in place of the recipe's.")
    parser.add_argument(
        "--checkpoints",
        type=Path,
        metavar="FOLDER",
        help="Keep checkpoints here, even after the run. Otherwise the registry's folder, or for "
        "S3 the current one, holds them until the snapshot is published.",
    )
    for group in (ModelSettings, ColumnSettings, LabelSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = ModelSettings.resolve(arguments)
    recipe = _with_vectors(load_recipe(arguments.recipe), arguments.vectors)
    loader = Loader(
        ColumnSettings.resolve(arguments), LabelSettings.resolve(arguments), recipe.sources
    )
    examples = loader.labelled(arguments.data)
    unlabelled = []
    if arguments.unlabelled:
        unlabelled = unseen(list(loader.texts(arguments.unlabelled)), examples)
    training, validation = split(examples, recipe.validation_share)
    del examples

    from toxsieve_trainer.fit.model import choose_device
    from toxsieve_trainer.train import train

    device = choose_device(settings.device)
    registry = Registry(settings.registry or DEFAULT_REGISTRY, create=True)
    run_name = sha256(msgspec.json.encode([recipe, training.digest()])).hexdigest()[:16]
    checkpoints = arguments.checkpoints or (registry.folder or Path()) / f".checkpoints-{run_name}"
    snapshot = train(
        recipe, training, validation, unlabelled=unlabelled, checkpoints=checkpoints, device=device
    )
    registry.publish(snapshot)
    registry.promote_if_live(snapshot.manifest.id, None)
    if not arguments.checkpoints:
        shutil.rmtree(checkpoints, ignore_errors=True)
    _summarise(snapshot.manifest, registry)


def _with_vectors(recipe: Recipe, paths: list[Path]) -> Recipe:
    if not paths:
        return recipe
    words = msgspec.structs.replace(recipe.words, vectors=[str(path) for path in paths])
    return msgspec.structs.replace(recipe, words=words)


def _summarise(manifest: Manifest, registry: Registry) -> None:
    for name, figures in manifest.training["validation"].items():
        print(f"{name:<20} validation AUC {figures['auc']:.3f}, F1 {figures['f1']:.3f}")
    thresholds = manifest.scoring.thresholds
    block = "never, as no threshold was precise enough"
    if thresholds.block is not None:
        block = f"from {thresholds.block:.3f}"
    print(f"Review from {thresholds.review:.3f}; block {block}.")
    place = f"--registry {shlex.quote(registry.location)}"
    if registry.live_id() == manifest.id:
        print(f"Snapshot {manifest.id} is live. Score with it by passing {place}")
    else:
        print(
            f"Snapshot {manifest.id} is published. To use it: trainer promote {manifest.id} {place}"
        )

"""The flags that say where `retrain` and `review` find their rows."""

import argparse
from pathlib import Path

from toxsieve.errors import SettingsError
from toxsieve.kafka import author_key
from toxsieve.settings import (
    BrokerSettings,
    ColumnSettings,
    LabelSettings,
    LearningSettings,
    ModelSettings,
)
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.retrain.forgotten import Forgotten
from toxsieve_trainer.retrain.gather import Sources


def add_files(
    parser: argparse.ArgumentParser, flag: str, description: str, *, required: bool = False
) -> None:
    parser.add_argument(
        flag,
        help=description,
        nargs="+",
        action="extend",
        metavar="FILE",
        type=Path,
        default=[],
        required=required,
    )


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "--stream", "Comments without labels, beside any samples on --brokers.")
    add_files(parser, "--labelled", "People's labels, beside any feedback on --brokers.")
    for group in (ModelSettings, BrokerSettings, LearningSettings, ColumnSettings, LabelSettings):
        group.add_flags(parser)


def resolve_sources(arguments: argparse.Namespace, replay: list[Path]) -> Sources:
    broker = BrokerSettings.resolve(arguments)
    if not (arguments.stream or arguments.labelled or broker.brokers):
        raise SettingsError("there are no rows to read: give --stream, --labelled or --brokers")
    loader = Loader(ColumnSettings.resolve(arguments), LabelSettings.resolve(arguments))
    learning = LearningSettings.resolve(arguments)
    return Sources(arguments.stream, arguments.labelled, replay, loader, broker, learning)


def forgotten_in(registry: Registry | None, sources: Sources) -> Forgotten:
    if registry is None:
        return Forgotten()
    return Forgotten.read(registry, author_key(sources.learning, registry.location))

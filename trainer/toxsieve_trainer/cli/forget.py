"""Keep comments, or all of an author's, out of every later round."""

import argparse

from toxsieve.errors import SettingsError
from toxsieve.settings import RegistrySettings
from toxsieve_trainer.cli.registry import named_registry
from toxsieve_trainer.retrain.forgotten import forget


def configure(parser: argparse.ArgumentParser) -> None:
    for flag, description in {"--id": "Comments' ids.", "--author": "Authors' names."}.items():
        parser.add_argument(flag, help=description, nargs="+", action="extend", default=[])
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    if not (arguments.id or arguments.author):
        raise SettingsError("say what to forget, with --id or --author")
    # It is not created: a typing mistake would look like an erasure, and be none.
    registry = named_registry(arguments)
    forget(registry, arguments.id, arguments.author)
    print(
        f"Later rounds on {registry.location} leave out {len(arguments.id)} more ids and "
        f"{len(arguments.author)} more authors. Kafka and your files keep their own copies."
    )

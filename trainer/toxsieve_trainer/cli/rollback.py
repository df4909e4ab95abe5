"""Go back to the snapshot that was live before, or to the bundled model."""

import argparse

from toxsieve.settings import RegistrySettings
from toxsieve_trainer.cli.registry import named_registry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bundled", action="store_true", help="Go straight to the bundled model.")
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    live = named_registry(arguments).rollback(to_bundled=arguments.bundled)
    model = f"Snapshot {live}" if live else "The bundled model"
    print(f"{model} is live. Running workers swap to it within seconds.")

"""Delete old snapshots, but none that serving, retraining or a rollback needs."""

import argparse

from toxsieve.errors import SettingsError
from toxsieve.settings import RegistrySettings
from toxsieve_trainer.cli.registry import named_registry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=int, default=10, help="Also keep this many of the newest (default: 10)."
    )
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.keep < 0:
        raise SettingsError("--keep cannot be negative")
    removed = named_registry(arguments).prune(arguments.keep)
    print(f"Deleted {', '.join(removed)}." if removed else "There is nothing to delete.")

"""Make a snapshot the registry's live one."""

import argparse

from toxsieve.settings import RegistrySettings
from toxsieve_trainer.cli.registry import named_registry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="As `trainer snapshots` lists it.")
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    named_registry(arguments).promote(arguments.id)
    print(f"Snapshot {arguments.id} is live. Running workers swap to it within seconds.")

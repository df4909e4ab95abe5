"""Make a snapshot the registry's live one."""

import argparse

from toxsieve.settings import RegistrySettings
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.cli.snapshots import DEFAULT_REGISTRY


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="As `trainer snapshots` lists it.")
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    Registry(RegistrySettings.resolve(arguments).registry or DEFAULT_REGISTRY).promote(arguments.id)
    print(f"Snapshot {arguments.id} is live. Workers load it when they next start.")

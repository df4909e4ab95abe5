"""List a registry's snapshots, oldest first."""

import argparse

from toxsieve.settings import RegistrySettings
from toxsieve.snapshot.registry import Registry

# Where the trainer publishes when no registry is named.
DEFAULT_REGISTRY = "registry"


def configure(parser: argparse.ArgumentParser) -> None:
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    registry = Registry(RegistrySettings.resolve(arguments).registry or DEFAULT_REGISTRY)
    live = registry.live_id()
    for manifest in registry.manifests():
        state = "live" if manifest.id == live else ""
        print(f"{manifest.id}  {manifest.created}  {state:<4}  {', '.join(manifest.members)}")

"""List a registry's snapshots, oldest first, with their parents and the gate's decisions."""

import argparse

from toxsieve.settings import RegistrySettings
from toxsieve.snapshot.manifest import Manifest
from toxsieve.snapshot.registry import rejection
from toxsieve_trainer.cli.registry import named_registry


def configure(parser: argparse.ArgumentParser) -> None:
    RegistrySettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    registry = named_registry(arguments)
    live = registry.live_id()
    for manifest in registry.manifests():
        state = "live" if manifest.id == live else ""
        parent = manifest.parent or "none"
        print(
            f"{manifest.id}  {manifest.created}  {state:<4}  parent {parent:<12}  "
            f"{', '.join(manifest.members)}  {_gate(manifest)}"
        )
    if live is None:
        print("The bundled model serves.")


def _gate(manifest: Manifest) -> str:
    if reasons := rejection(manifest):
        return f"rejected: {reasons}"
    return "passed the gate" if manifest.training.get("gate") else "not gated"

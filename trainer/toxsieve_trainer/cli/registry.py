"""The registry that a trainer's command works on."""

import argparse

from toxsieve.settings import RegistrySettings
from toxsieve.snapshot.registry import Registry

DEFAULT_REGISTRY = "registry"


def named_registry(arguments: argparse.Namespace) -> Registry:
    return Registry(RegistrySettings.resolve(arguments).registry or DEFAULT_REGISTRY)

"""Test the worker's settings, device, model, broker and topics, and say what to mend."""

import argparse
from collections.abc import Callable

from toxsieve.cli import worker
from toxsieve.errors import ToxsieveError
from toxsieve.settings import CascadeSettings, LearningSettings, ModelSettings, WorkerSettings

configure = worker.configure


def run(arguments: argparse.Namespace) -> int:
    settings = WorkerSettings.resolve(arguments)
    learning = LearningSettings.resolve(arguments)
    model = ModelSettings.resolve(arguments)
    cascade = CascadeSettings.resolve(arguments)

    from toxsieve.scoring import moderator_factory
    from toxsieve.stream.checking import Checks

    def check_model() -> str:
        moderator = moderator_factory(model, cascade)(model.registry)
        source = f"the registry {model.registry}" if model.registry else "the package"
        return f"{moderator.model}, from {source}, runs on the device {moderator.device}"

    checks = Checks(settings, learning, model.registry)
    passed = [_report("settings", lambda: "valid"), _report("model", check_model)]
    passed.append(_report("broker", checks.broker))
    if passed[-1]:
        passed.append(_report("input", checks.input))
    if passed[-1]:
        steps = {"group": checks.group, "outputs": checks.outputs, "records": checks.records}
        steps |= {"sampling": checks.sampling} if settings.sample else {}
        passed += [_report(name, step) for name, step in steps.items()]
    return 0 if all(passed) else 1


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f"ok    {name:<9} {check()}", flush=True)
    except ToxsieveError as error:
        print(f"FAIL  {name:<9} {error}", flush=True)
        return False
    return True

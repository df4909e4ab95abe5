"""The `trainer` command."""

import sys
from importlib.util import find_spec

from toxsieve.commands import dispatch


def main() -> int:
    if not all(map(find_spec, ("torch", "transformers", "onnxscript", "scipy", "matplotlib"))):
        print("trainer: the train extra is missing: pip install '.[train]'", file=sys.stderr)
        return 1
    from toxsieve_trainer.cli import (
        coverage,
        evaluate,
        forget,
        promote,
        prune,
        retrain,
        review,
        rollback,
        snapshots,
        thresholds,
        train,
    )

    commands = [
        train,
        evaluate,
        coverage,
        thresholds,
        retrain,
        review,
        forget,
        snapshots,
        promote,
        rollback,
        prune,
    ]
    return dispatch("trainer", "Trains and measures toxsieve's models.", commands)

"""The `toxsieve` command."""

from toxsieve.cli import demo, score, worker
from toxsieve.commands import dispatch


def main() -> int:
    return dispatch("toxsieve", "Toxicity verdicts for comments.", [demo, worker, score])

"""The `toxsieve` command."""

from toxsieve.cli import check, demo, replay, score, serve, worker
from toxsieve.commands import dispatch


def main() -> int:
    return dispatch(
        "toxsieve", "Toxicity verdicts for comments.", [demo, worker, check, replay, score, serve]
    )

"""Send dead letters back to the input topic, if the worker can read them with these settings."""

import argparse

from toxsieve.settings import WorkerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from-start", action="store_true", help="Include letters that an earlier run has passed."
    )
    parser.add_argument("--dry-run", action="store_true", help="Count them, and send nothing.")
    WorkerSettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = WorkerSettings.resolve(arguments)

    from toxsieve.stream.replaying import replay

    result = replay(settings, from_start=arguments.from_start, dry_run=arguments.dry_run)
    verb = "Would send" if arguments.dry_run else "Sent"
    print(f"{verb} {result.sent:,} back to '{settings.input_topic}'.")
    for cause, count in result.left.most_common():
        print(f"Left {count:,}: {cause}.")

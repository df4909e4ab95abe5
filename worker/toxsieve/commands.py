"""What `toxsieve` and `trainer` share: parsing, logging, and errors as one line."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from toxsieve.errors import ToxsieveError
from toxsieve.logs import start_logging
from toxsieve.settings import LogSettings

log = logging.getLogger(__name__)


def dispatch(program: str, description: str, commands: Sequence[ModuleType]) -> int:
    """Runs the chosen command and returns the exit status.

    A command is a module named after it, with a docstring, `configure(parser)` and
    `run(arguments)`, which may return a status. It imports what is heavy inside `run`, so that
    the others start fast.
    """
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument("--version", action="version", version=version("toxsieve"))
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in commands:
        name = command.__name__.rpartition(".")[2]
        subparser = choices.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.configure(subparser)
        LogSettings.add_flags(subparser)
        subparser.add_argument("--config", metavar="FILE", help="A TOML file of settings.")
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args()

    as_json = False
    try:
        as_json = LogSettings.resolve(arguments).log_format == "json"
        start_logging(as_json=as_json)
        status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as after `| head`; keep Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ToxsieveError, OSError) as error:
        if as_json:
            log.critical("%s", error, extra={"event": "failed"})
        else:
            print(f"{program}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status or 0

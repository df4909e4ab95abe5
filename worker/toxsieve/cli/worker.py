"""Judge the comments on a Kafka topic and publish the verdicts."""

import argparse
import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress

from toxsieve.settings import CascadeSettings, ModelSettings, WorkerSettings

EXIT_SECONDS = 1


def configure(parser: argparse.ArgumentParser) -> None:
    for group in (WorkerSettings, ModelSettings, CascadeSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = WorkerSettings.resolve(arguments)
    model = ModelSettings.resolve(arguments)
    cascade = CascadeSettings.resolve(arguments)
    # Until the worker runs there is nothing to finish.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    from toxsieve.scoring import Moderator
    from toxsieve.stream import run_worker

    moderator = Moderator(model.registry, device=model.device, full_ensemble=cascade.full_ensemble)

    # Not asyncio.run: it would wait for every task of a Kafka client whose broker is gone.
    loop = asyncio.new_event_loop()
    worker = loop.create_task(run_worker(settings, moderator))

    def stop() -> None:
        if not worker.cancelling():
            worker.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    try:
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(worker)
    finally:
        _exit_soon(0 if worker.cancelled() else 1)


def _exit_soon(status: int) -> None:
    """Python waits for scoring threads, and one may be seconds into a batch that nobody wants."""
    timer = threading.Timer(EXIT_SECONDS, os._exit, [status])
    timer.daemon = True
    timer.start()

"""Judge the comments on a Kafka topic and publish the verdicts."""

import argparse
import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from toxsieve.settings import CascadeSettings, LearningSettings, ModelSettings, WorkerSettings

OBJECTS_BETWEEN_COLLECTIONS = 20_000
EXIT_SECONDS = 1
SHUTDOWN_SECONDS = 9


def configure(parser: argparse.ArgumentParser) -> None:
    for group in (WorkerSettings, LearningSettings, ModelSettings, CascadeSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = WorkerSettings.resolve(arguments)
    learning = LearningSettings.resolve(arguments)
    model = ModelSettings.resolve(arguments)
    cascade = CascadeSettings.resolve(arguments)
    # Until the worker runs there is nothing to finish.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    from toxsieve.scoring import moderator_factory
    from toxsieve.scoring.live import LiveModel
    from toxsieve.stream import Health, Sampler, run_worker, serve_status

    health = Health(settings.stall_seconds)
    if settings.metrics_port is not None:
        serve_status(settings.metrics_host, settings.metrics_port, health)
    sampler = Sampler(settings, learning, model.registry) if settings.sample else None
    live = LiveModel(model.registry, moderator_factory(model, cascade))
    # Batches make many short-lived objects and no cycles, so frequent collections only cost time.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _run_until_signalled(run_worker(settings, live, health, sampler))


def _run_until_signalled(work: Coroutine[Any, Any, None]) -> None:
    # Not asyncio.run: it would wait for every task of a Kafka client whose broker is gone.
    loop = asyncio.new_event_loop()
    worker = loop.create_task(work)

    def stop() -> None:
        if not worker.cancelling():
            worker.cancel()
            _exit_after(SHUTDOWN_SECONDS, 0)

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    try:
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(worker)
    finally:
        _exit_after(EXIT_SECONDS, 0 if worker.cancelled() else 1)


def _exit_after(seconds: float, status: int) -> None:
    """Python waits for scoring threads, and one may be seconds into a batch that nobody wants."""
    timer = threading.Timer(seconds, os._exit, [status])
    timer.daemon = True
    timer.start()

"""The Faust application: agents fed whole batches through an in-memory channel."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import faust
from aiokafka.errors import KafkaError
from faust.app import BootStrategy

from toxsieve.errors import BrokerError
from toxsieve.scoring import Moderator
from toxsieve.settings import WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.batching import Batch
from toxsieve.stream.judging import Judge, Outcome
from toxsieve.stream.pipeline import Pipeline

log = logging.getLogger(__name__)

# One being scored, one ready for when the core is free, and one awaiting confirmation.
BATCHES_PER_CORE = 3


class ChannelApp(faust.App):
    """Faust without its Kafka transport, which commits records that were never published."""

    logger = logging.getLogger("faust")

    class BootStrategy(BootStrategy):
        enable_kafka = False
        enable_web = False
        enable_sensors = False

    async def on_first_start(self) -> None:
        """Faust would make a data folder here, for tables that we do not have."""


async def run_worker(settings: WorkerSettings, moderator: Moderator) -> NoReturn:
    """Judges comments until it is cancelled, which is a clean shutdown, or until it fails."""
    # They log every retry. The pipeline reports an outage or a failure once, in its own words.
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)

    judge = Judge(settings, moderator)
    metrics.MODEL.info({"model": moderator.model})
    cores = ThreadPoolExecutor(moderator.threads, thread_name_prefix="scoring")
    max_batches = moderator.threads * BATCHES_PER_CORE

    async def score(batch: Batch) -> Outcome:
        return await asyncio.wrap_future(cores.submit(judge.judge, batch.records))

    app = ChannelApp("toxsieve", store="memory://")
    channel = app.channel()
    pipeline = Pipeline(settings, channel, score, max_batches)

    @app.agent(channel, name="moderate", concurrency=max_batches)
    async def moderate(deliveries: Any) -> None:
        async for delivery in deliveries:
            await pipeline.deliver(delivery)

    try:
        await app.start()
        # Faust's own consumer would do this on its first assignment.
        app.flow_control.resume()
        await pipeline.start()
        if settings.metrics_port is not None:
            metrics.serve_metrics(settings.metrics_host, settings.metrics_port)
        log.info("Scoring with model %s on %d cores", moderator.model, moderator.threads)
        raise await asyncio.shield(pipeline.failure)
    except KafkaError as error:
        raise BrokerError(f"Kafka at {settings.brokers} refused the worker: {error}") from error
    finally:
        await pipeline.stop()
        await app.stop()
        cores.shutdown(wait=False, cancel_futures=True)

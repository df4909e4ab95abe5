"""The Faust application: agents fed whole batches through an in-memory channel."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import faust
from aiokafka.errors import KafkaError

from toxsieve.errors import BrokerError
from toxsieve.scoring.live import LiveModel
from toxsieve.settings import WorkerSettings
from toxsieve.stream import metrics
from toxsieve.stream.batching import Batch
from toxsieve.stream.capacity import Capacity
from toxsieve.stream.judging import Judge, Outcome
from toxsieve.stream.pipeline import Pipeline
from toxsieve.stream.sampling import Sampler
from toxsieve.stream.status import Health
from toxsieve.stream.unreadable import SchemasUnavailable

log = logging.getLogger(__name__)

SCHEMA_RETRY_SECONDS = 1
WARN_EVERY_SECONDS = 60


class ChannelApp(faust.App):
    """Faust without its Kafka transport, which commits records that were never published."""

    logger = logging.getLogger("faust")

    class BootStrategy(faust.app.BootStrategy):
        enable_kafka = False
        enable_web = False
        enable_sensors = False

    async def on_first_start(self) -> None:
        """Faust would make a data folder here, for tables that we do not have."""


class Cores:
    """Judges off the event loop, which must keep sending heartbeats."""

    def __init__(self, judge: Judge, threads: int) -> None:
        self.pool = ThreadPoolExecutor(threads, thread_name_prefix="scoring")
        self._judge = judge
        self._quiet_until = 0.0

    async def score(self, batch: Batch) -> Outcome:
        while True:
            try:
                return await asyncio.wrap_future(self.pool.submit(self._judge.judge, batch.records))
            except SchemasUnavailable as error:
                metrics.SCHEMA_RETRIES.inc()
                if time.monotonic() > self._quiet_until:
                    log.warning("Still trying: %s", error, extra={"event": "schemas_unavailable"})
                    self._quiet_until = time.monotonic() + WARN_EVERY_SECONDS
            await asyncio.sleep(SCHEMA_RETRY_SECONDS)


async def run_worker(
    settings: WorkerSettings, model: LiveModel, health: Health, sampler: Sampler | None = None
) -> NoReturn:
    """Judges comments until it is cancelled, which is a clean shutdown, or until it fails."""
    threads = model.serving.moderator.threads
    cores = Cores(Judge(settings, model, sampler.draw if sampler else None), threads)
    capacity = Capacity(threads, settings.batch_size, settings.batch_bytes)

    app = ChannelApp("toxsieve", store="memory://")
    channel = app.channel()
    pipeline = Pipeline(settings, channel, cores.score, capacity, health)

    async def deliver(delivery: Any) -> None:
        if (outcome := await pipeline.deliver(delivery)) and sampler:
            sampler.offer(outcome.drawn)

    @app.agent(channel, name="moderate", concurrency=capacity.max_batches)
    async def moderate(deliveries: Any) -> None:
        async for delivery in deliveries:
            await deliver(delivery)

    try:
        await app.start()
        # Faust's own consumer would do this on its first assignment.
        app.flow_control.resume()
        await pipeline.start()
        if sampler:
            pipeline.add_future(sampler.run())
        fields = {"event": "started", "model": model.serving.manifest.id}
        log.info(
            "Scoring with model %s on %s, in %d threads",
            fields["model"],
            model.serving.moderator.device,
            threads,
            extra=fields,
        )
        with model.watching():
            raise await asyncio.shield(pipeline.failure)
    except KafkaError as error:
        raise BrokerError(f"Kafka at {settings.brokers} refused the worker: {error}") from error
    finally:
        await pipeline.stop()
        await app.stop()
        cores.pool.shutdown(wait=False, cancel_futures=True)

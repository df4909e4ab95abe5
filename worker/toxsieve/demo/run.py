"""The demo from start to finish."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice

import msgspec
from rich.console import Console

from toxsieve.demo.broker import embedded_broker
from toxsieve.demo.report import Tally, print_figures, print_verdicts
from toxsieve.demo.samples import SAMPLES
from toxsieve.demo.traffic import Comment, Site
from toxsieve.scoring.live import LiveModel
from toxsieve.settings import WorkerSettings
from toxsieve.stream import Health, run_worker

FIRST_ROWS = 30
SAMPLE_REPEATS = 300
AT_ONCE = 4000


def run_demo(model: LiveModel, comments: Iterator[Comment] | None) -> None:
    """Shows the verdicts on `comments`, of which there is at least one, or on the samples."""
    logging.getLogger("toxsieve.stream").setLevel(logging.WARNING)
    console = Console(markup=False, highlight=False, emoji=False)
    snapshot_id = model.serving.manifest.id
    console.print(f"Starting an embedded Kafka broker and a worker with model {snapshot_id}")
    # This broker does not wake a waiting fetch when a record comes, so fetches must be short.
    settings = WorkerSettings(brokers="", fetch_wait_ms=2, max_dead_letter_share=1)
    topics = (settings.input_topic, settings.output_topic, settings.dead_letter_topic)
    with embedded_broker(*topics) as address:
        settings = msgspec.structs.replace(settings, brokers=address)
        with closing(Site(settings)) as site:
            asyncio.run(_beside_worker(settings, model, site, console, comments))


async def _beside_worker(
    settings: WorkerSettings,
    model: LiveModel,
    site: Site,
    console: Console,
    comments: Iterator[Comment] | None,
) -> None:
    tasks = [
        asyncio.create_task(run_worker(settings, model, Health(settings.stall_seconds))),
        asyncio.create_task(_show(site, console, comments)),
    ]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _show(site: Site, console: Console, comments: Iterator[Comment] | None) -> None:
    if comments is None:
        first = [Comment(number, text) for number, text in enumerate(SAMPLES, 1)]
        rest: Iterator[Comment] = islice(cycle(first), len(first) * (SAMPLE_REPEATS - 1))
    else:
        first, rest = list(islice(comments, FIRST_ROWS)), comments

    # The clock starts once the worker has joined its group, which one answer proves.
    async for _ in site.post([Comment(0, "")], at_once=1):
        pass
    started = time.perf_counter()
    singly = [answer async for answer in site.post(first, at_once=1)]
    seconds = time.perf_counter() - started
    print_verdicts(console, singly)

    tally = Tally()
    for answer in singly:
        tally.add(answer)
    started = time.perf_counter()
    with console.status("Judging the rest") as status:
        async for answer in site.post(rest, at_once=AT_ONCE):
            tally.add(answer)
            tally.rank(answer)
            if tally.actions.total() % 1000 == 0:
                status.update(f"Judged {tally.actions.total():,} comments")
    seconds += time.perf_counter() - started

    if comments is None:
        console.print(f"The samples were sent {SAMPLE_REPEATS} times; no verdict is cached.")
    elif most_toxic := tally.most_toxic():
        console.print(f"The most toxic of the other {tally.actions.total() - len(first):,}:")
        print_verdicts(console, most_toxic)
    print_figures(console, tally, seconds, singly)

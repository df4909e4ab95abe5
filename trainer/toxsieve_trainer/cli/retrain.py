"""Learn from the stream and moderators' labels, and promote the result if it passes the gate."""

import argparse
import logging
import re
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from toxsieve.errors import ToxsieveError
from toxsieve.settings import ModelSettings, RetrainSettings
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.cli.registry import DEFAULT_REGISTRY
from toxsieve_trainer.cli.sources import add_files, add_source_flags, forgotten_in, resolve_sources
from toxsieve_trainer.retrain.gather import Sources
from toxsieve_trainer.retrain.material import divide

if TYPE_CHECKING:
    from toxsieve_trainer.retrain.rounds import Result

log = logging.getLogger(__name__)

EXIT_STATUS = {"promoted": 0, "failed": 1, "rejected": 3, "nothing_to_do": 4}
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="Report, and change nothing.")
    parser.add_argument("--every", metavar="6h", type=_seconds, help="Keep going, this often.")
    add_files(parser, "--replay", "Labelled rows that the model was first trained on.")
    add_source_flags(parser)
    RetrainSettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    model, settings = ModelSettings.resolve(arguments), RetrainSettings.resolve(arguments)
    sources = resolve_sources(arguments, arguments.replay)
    # As an exception, it lets the round delete its temporary files.
    signal.signal(
        signal.SIGTERM, lambda *_: sys.exit(0 if arguments.every else 128 + signal.SIGTERM)
    )

    from prometheus_client import start_http_server

    from toxsieve_trainer.retrain.metrics import METRICS

    if arguments.every and settings.metrics_port is not None:
        server, _ = start_http_server(settings.metrics_port, settings.metrics_host, METRICS)
        log.info(f"Metrics are at http://{settings.metrics_host}:{server.server_port}/metrics")
    gateway = None if arguments.dry_run else settings.pushgateway
    while True:
        started = time.monotonic()
        status = _reported(lambda: _round(sources, model, settings, arguments.dry_run), gateway)
        if not arguments.every:
            return status
        time.sleep(max(0, started + arguments.every - time.monotonic()))


def _round(
    sources: Sources, model: ModelSettings, settings: RetrainSettings, dry_run: bool
) -> "Result":
    from toxsieve_trainer.fit.model import choose_device
    from toxsieve_trainer.retrain.rounds import attempt, conclude, origin_of
    from toxsieve_trainer.retrain.tuning import Tuner

    device, location = choose_device(model.device), model.registry or DEFAULT_REGISTRY
    is_new = "://" not in location and not Path(location).expanduser().exists()
    registry = None if dry_run and is_new else Registry(location, create=not dry_run)
    live = registry.live_id() if registry else None
    parent = registry.read(live) if registry and live else Snapshot.read(BUNDLED)

    forgotten = forgotten_in(registry, sources)
    rows = sources.stream(forgotten), sources.labelled(forgotten), sources.replay(forgotten)
    material = divide(*rows)
    with TemporaryDirectory(prefix="toxsieve-") as checkpoints:
        tuner = Tuner(parent, origin_of(parent, registry), Path(checkpoints), device, settings.seed)
        earlier = registry.manifests() if registry else []
        result = attempt(material, settings.pseudo_labels, tuner, earlier)
    if dry_run or registry is None:
        return result
    result = conclude(result, registry, live)
    if settings.keep_snapshots:
        registry.prune(settings.keep_snapshots)
    return result


def _reported(one_round: Callable[[], "Result"], gateway: str | None) -> int:
    from prometheus_client import pushadd_to_gateway

    from toxsieve_trainer.retrain import metrics
    from toxsieve_trainer.retrain.rounds import Result

    started = time.monotonic()
    try:
        result = one_round()
        print(*result.reasons, result.summary, sep="\n", flush=True)
    except (ToxsieveError, OSError) as error:
        print(f"trainer: {error}", file=sys.stderr)
        result = Result("failed", str(error))
    except Exception as error:  # Such as memory running out. The schedule must go on.
        log.exception("the round failed")
        result = Result("failed", repr(error))
    metrics.record(result, time.monotonic() - started)
    if gateway:
        try:
            pushadd_to_gateway(gateway, "toxsieve_retrain", metrics.METRICS)
        except OSError as error:
            log.warning(f"the Pushgateway did not take the metrics: {error}")
    return EXIT_STATUS[result.outcome]


def _seconds(duration: str) -> float:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", duration.strip().lower())
    if not (match and float(match[1])):
        raise argparse.ArgumentTypeError("write a number and s, m, h or d, such as 6h")
    return float(match[1]) * _UNIT_SECONDS[match[2]]

"""Export the comments most worth a person's label, in a file that --labelled reads back."""

import argparse
from itertools import compress
from pathlib import Path

import numpy as np

from toxsieve.errors import InputError, SettingsError
from toxsieve.scoring.onnx_runtime import OnnxRuntime
from toxsieve.settings import ModelSettings
from toxsieve.snapshot.registry import Registry, open_snapshot
from toxsieve_trainer.cli.registry import DEFAULT_REGISTRY
from toxsieve_trainer.cli.sources import add_source_flags, forgotten_in, resolve_sources
from toxsieve_trainer.data.examples import draw_lots
from toxsieve_trainer.evaluate.serving import Judge
from toxsieve_trainer.retrain.stream import thin
from toxsieve_trainer.retrain.worth_labelling import write_review


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, default="review.csv", help="(default: review.csv)")
    parser.add_argument("--count", type=int, default=500, help="Comments to export. (default: 500)")
    add_source_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    if output.suffix.lower() != ".csv" or arguments.count < 1:
        raise SettingsError("--output must be a .csv file, and --count at least 1")
    if output.exists():
        raise SettingsError(f"{output} exists, and may hold labels: choose another --output")
    sources = resolve_sources(arguments, replay=[])
    model = ModelSettings.resolve(arguments)
    location = model.registry or (DEFAULT_REGISTRY if Path(DEFAULT_REGISTRY).is_dir() else None)
    judge = Judge(open_snapshot(location), OnnxRuntime(model.device))
    forgotten = forgotten_in(Registry(location) if location else None, sources)
    rows = thin(sources.stream(forgotten))
    if (labelled := sources.labelled(forgotten)) is not None:
        rows = list(compress(rows, ~np.isin(draw_lots(row.text for row in rows), labelled.lots)))
    if not rows:
        raise InputError("the stream has no comment that lacks a label")
    # The byte-order mark tells spreadsheets that the file is UTF-8.
    with output.open("x", encoding="utf-8-sig", errors="replace", newline="") as file:
        count = write_review(rows, judge, arguments.count, file)
    print(f"Used the registry {location}." if location else "No --registry: nothing is forgotten.")
    print(f"Wrote {count:,} comments to {output}. Fill in `toxic` with 1 or 0, then pass it to")
    print(f"trainer retrain --labelled {output}")

"""Measure quality and bias on a labelled file, through the serving path."""

import argparse
from pathlib import Path

from toxsieve.errors import SettingsError
from toxsieve.scoring.onnx_runtime import OnnxRuntime
from toxsieve.settings import ColumnSettings, LabelSettings, ModelSettings
from toxsieve.snapshot.registry import Registry, open_snapshot
from toxsieve_trainer.cli.registry import DEFAULT_REGISTRY
from toxsieve_trainer.cli.terminal import print_json, print_table
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.evaluate.figures import evaluate
from toxsieve_trainer.evaluate.tables import grids, headline


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="A labelled table.")
    parser.add_argument("--json", action="store_true", help="Print JSON in place of tables.")
    parser.add_argument("--report", type=Path, metavar="OUT.html", help="Also write a page.")
    parser.add_argument("--snapshot", metavar="ID", help="This snapshot, not the live one.")
    parser.add_argument(
        "--resamples", type=int, default=500, help="Bootstrap draws; 0 for none. (default: 500)"
    )
    for group in (ModelSettings, ColumnSettings, LabelSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = ModelSettings.resolve(arguments)
    report: Path | None = arguments.report
    if report and (report.suffix not in (".html", ".htm") or not report.parent.is_dir()):
        raise SettingsError(f"--report {report} must be an .html file in a folder that exists")
    if arguments.snapshot:
        snapshot = Registry(settings.registry or DEFAULT_REGISTRY).read(arguments.snapshot)
    else:
        snapshot = open_snapshot(settings.registry)
    loader = Loader(ColumnSettings.resolve(arguments), LabelSettings.resolve(arguments))
    evaluation = evaluate(
        snapshot,
        loader.labelled([arguments.file]),
        runtime=OnnxRuntime(settings.device),
        resamples=arguments.resamples,
    )
    if arguments.json:
        print_json(evaluation.figures)
    else:
        print(headline(evaluation.figures), end="\n\n")
        for grid in grids(evaluation.figures):
            print_table(grid.title, grid.header, grid.rows)
    if report:
        from toxsieve_trainer.evaluate.report import render_report

        report.write_text(render_report(evaluation), encoding="utf-8")

"""Report how much of some files' text a set of word vectors covers."""

import argparse
from pathlib import Path

from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve_trainer.cli.terminal import print_json, print_table
from toxsieve_trainer.data.coverage import measure_coverage
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.data.vocabulary import words_in


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="FILE", help="Tables or texts.")
    parser.add_argument(
        "--vectors",
        nargs="+",
        action="extend",
        type=Path,
        required=True,
        metavar="FILE",
        help="Word vector files. A word is covered if any of them has it.",
    )
    parser.add_argument("--misses", type=int, default=15, help="Misses to list. (default: 15)")
    parser.add_argument("--json", action="store_true", help="Print JSON in place of tables.")
    ColumnSettings.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    known = set().union(*map(words_in, arguments.vectors))
    texts = Loader(ColumnSettings.resolve(arguments), LabelSettings()).texts(arguments.data)
    steps = measure_coverage(texts, known, arguments.misses)
    if arguments.json:
        print_json(steps)
        return
    print_table(
        "Share with a vector",
        ["text", "vocabulary", "running text", "commonest misses"],
        [
            [
                name.replace("_", " "),
                f"{step.vocabulary:.2%}",
                f"{step.running_text:.2%}",
                "  ".join(f"{word} ({count:,})" for word, count in step.commonest_misses),
            ]
            for name, step in steps.items()
        ],
    )

"""Score a file of comments: one verdict for each row, in order."""

import argparse
from pathlib import Path

from toxsieve.settings import (
    CascadeSettings,
    ColumnSettings,
    ExplainSettings,
    ModelSettings,
    OutputSettings,
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="CSV, TSV, JSON Lines, Parquet or a text per line, plain or gzip; - for stdin.",
    )
    for group in (OutputSettings, ColumnSettings, ModelSettings, CascadeSettings, ExplainSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from toxsieve.files import refuse_input_as_output, score_file
    from toxsieve.scoring import moderator_factory
    from toxsieve.tables import open_table

    files = OutputSettings.resolve(arguments)
    columns = ColumnSettings.resolve(arguments)
    model = ModelSettings.resolve(arguments)
    cascade = CascadeSettings.resolve(arguments)
    explain = ExplainSettings.resolve(arguments).explain
    output = Path(files.output) if files.output and files.output != "-" else None
    if output:
        refuse_input_as_output(arguments.file, output)
    with open_table(
        arguments.file,
        text_column=columns.text_column,
        id_column=columns.id_column,
        input_format=columns.input_format,
    ) as table:
        score_file(
            moderator_factory(model, cascade)(model.registry), table, output, explain=explain
        )

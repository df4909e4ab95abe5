"""Run the worker on an embedded broker and show its verdicts."""

import argparse
from contextlib import ExitStack
from itertools import chain

from toxsieve.errors import InputError
from toxsieve.settings import CascadeSettings, ColumnSettings, ModelSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="Your own comments, in place of the samples."
    )
    for group in (ColumnSettings, ModelSettings, CascadeSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    columns = ColumnSettings.resolve(arguments)
    model = ModelSettings.resolve(arguments)
    cascade = CascadeSettings.resolve(arguments)

    from toxsieve.demo.run import run_demo
    from toxsieve.demo.traffic import Comment
    from toxsieve.scoring import moderator_factory
    from toxsieve.scoring.live import LiveModel
    from toxsieve.tables import open_table

    with ExitStack() as stack:
        comments = None
        if arguments.file is not None:
            table = stack.enter_context(
                open_table(
                    arguments.file,
                    text_column=columns.text_column,
                    id_column=columns.id_column,
                    input_format=columns.input_format,
                )
            )
            rows = (
                Comment(n if row.id is None else row.id, row.text) for n, row in enumerate(table, 1)
            )
            if (first := next(rows, None)) is None:
                raise InputError(f"{arguments.file} holds no comments")
            comments = chain([first], rows)
        run_demo(LiveModel(model.registry, moderator_factory(model, cascade)), comments)

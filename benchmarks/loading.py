"""Peak memory and time for the trainer to load, split and tokenise a file of a given size.

python -m benchmarks.loading civil_comments.csv.gz --rows 1800000 [--vectors vectors.txt]

The file's rows are repeated up to that size, each with a number added so that all differ.
"""

import argparse
import resource
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.corpus import write_csv
from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve.tables import open_table
from toxsieve_trainer import recipe
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.data.split import split
from toxsieve_trainer.data.vocabulary import build_vocabulary
from toxsieve_trainer.export.member import restore
from toxsieve_trainer.fit.start import start_embedded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--vectors", help="Split into words for these vectors, not into subwords.")
    arguments = parser.parse_args()

    with TemporaryDirectory() as folder:
        with open_table(arguments.file) as table:
            numbered = zip(range(arguments.rows), cycle(table), strict=False)
            lines = (
                (dict(row.cells) | {table.text_column: f"{row.text} {number}"}).values()
                for number, row in numbered
            )
            path = write_csv(Path(folder, "large.csv"), table.columns, lines)
        print(f"{arguments.rows:,} rows, {path.stat().st_size / 1e6:,.0f} MB")
        started = time.process_time()

        def report(step: str) -> None:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            print(f"{step:<10} {peak:6,.0f} MB {time.process_time() - started:5.0f} s of CPU")

        report("start")
        training, _ = split(Loader(ColumnSettings(), LabelSettings()).labelled([path]), 0.1)
    report("loaded")
    if arguments.vectors:
        vectors = build_vocabulary(training.texts, recipe.Words(vectors=[arguments.vectors]))
        model = start_embedded(recipe.Recurrent(), lambda: vectors)
    else:
        model = restore(Snapshot.read(BUNDLED), "recurrent")
    model.encode(training.texts.tolist())
    report("tokenised")


if __name__ == "__main__":
    main()

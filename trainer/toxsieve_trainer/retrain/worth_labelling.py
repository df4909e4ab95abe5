"""Chooses the comments whose labels would teach the most, and writes them for a moderator."""

import csv
from collections.abc import Sequence
from typing import TextIO

import numpy as np

from toxsieve.scoring.cascade import Scores, log_odds
from toxsieve.tables.spreadsheet import escape
from toxsieve_trainer.data.load import REVIEW_COLUMN
from toxsieve_trainer.evaluate.serving import FIRST_STAGE, FULL_ENSEMBLE, Judge
from toxsieve_trainer.retrain.gather import AUTHOR_COLUMN, HASHED_AUTHOR_COLUMN
from toxsieve_trainer.retrain.stream import StreamRow

# Every fifth is drawn by chance: mistakes that both stages are sure of show up in no other way.
_BY_CHANCE = 5
_MOST_SCORED = 20_000


def write_review(rows: Sequence[StreamRow], judge: Judge, count: int, file: TextIO) -> int:
    """Returns how many it wrote."""
    rows = rows[-_MOST_SCORED:]
    toxicity = judge([row.text for row in rows]).toxicity
    full, threshold = toxicity[FULL_ENSEMBLE], judge.scoring.thresholds.review
    chosen = by_worth(toxicity[FIRST_STAGE], full, threshold)[:count]
    writer = csv.writer(file)
    writer.writerow(["id", "text", "toxic", REVIEW_COLUMN, AUTHOR_COLUMN, HASHED_AUTHOR_COLUMN])
    for place in chosen:
        row = rows[place]
        authors = ["", row.author] if row.author_is_hashed else [row.author, ""]
        cells = [row.id, row.original, "", f"{full[place]:.3f}", *authors]
        writer.writerow("" if cell is None else escape(str(cell)) for cell in cells)
    return len(chosen)


def by_worth(first: Scores, full: Scores, threshold: float) -> list[int]:
    """First come those near the threshold, and those on which the stages differ."""
    doubt = np.abs(log_odds(full) - log_odds(np.array(threshold)))
    ranked = np.argsort(doubt - np.abs(log_odds(first) - log_odds(full)) / 2, kind="stable")
    drawn = np.random.default_rng(0).permutation(len(full))
    mixed = np.insert(
        ranked,
        np.arange(_BY_CHANCE - 1, len(full), _BY_CHANCE - 1),
        drawn[: (len(full) - 1) // (_BY_CHANCE - 1)],
    )
    return list(dict.fromkeys(mixed.tolist()))

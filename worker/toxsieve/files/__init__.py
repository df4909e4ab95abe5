"""Scoring a file: rows in, verdicts out, in the same order."""

from toxsieve.files.job import score_file
from toxsieve.files.output import refuse_input_as_output

__all__ = ["refuse_input_as_output", "score_file"]

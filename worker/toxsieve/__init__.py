"""Toxicity verdicts for comments: `Moderator().score(["..."])`."""

from toxsieve.errors import ToxsieveError
from toxsieve.records import Verdict

__all__ = ["ToxsieveError", "Verdict"]

"""Toxicity verdicts for comments: `Moderator().score(["..."])`."""

from toxsieve.errors import ToxsieveError
from toxsieve.records import Verdict
from toxsieve.scoring import Moderator

__all__ = ["Moderator", "ToxsieveError", "Verdict"]

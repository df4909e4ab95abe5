"""The one path from text to verdict."""

from toxsieve.scoring.moderator import Moderator

__all__ = ["Moderator"]

"""The one path from text to verdict."""

from toxsieve.scoring.moderator import Moderator, moderator_factory

__all__ = ["Moderator", "moderator_factory"]

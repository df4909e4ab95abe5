"""Sentences whose verdicts a retrained model must keep, and the words that name each group."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from toxsieve.settings.base import read_toml
from toxsieve.text.prepare import prepare


@dataclass(frozen=True)
class Probe:
    kind: str
    text: str
    toxic: bool


@cache
def probes() -> list[Probe]:
    found = [
        Probe(kind, prepare(frame.format(word)), table["toxic"])
        for kind, table in _definitions()["kinds"].items()
        for frame in table["frames"]
        for word in table.get("words", [""])
    ]
    return found + [
        Probe(f"{side} about {group}", prepare(frame.format(word)), side == "hate")
        for group, table in _definitions()["groups"].items()
        for side, frames in _definitions()["group_frames"].items()
        for frame in frames
        for word in table["words"]
    ]


def group_patterns() -> dict[str, re.Pattern[str]]:
    """Moderators rarely say which groups a comment mentions, so its words have to."""
    return {
        group: re.compile(rf"\b(?:{'|'.join(table['words'] + table['also'])})s?\b", re.I)
        for group, table in _definitions()["groups"].items()
    }


@cache
def _definitions() -> dict[str, Any]:
    return read_toml(Path(__file__).with_suffix(".toml"))

"""Which of a file's columns hold the label, the subtypes and the identities."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from toxsieve.errors import InputError
from toxsieve.records import SUBTYPES
from toxsieve.settings import LabelSettings
from toxsieve.settings.base import read_toml
from toxsieve.settings.tables import Format
from toxsieve.tables import read_columns
from toxsieve.tables.columns import LABEL_NAMES
from toxsieve_trainer.recipe import Source

JIGSAW_2018_NAMES = {"severe_toxicity": "severe_toxic", "identity_attack": "identity_hate"}

# The nine of Jigsaw's bias score, then the two further groups of the WILDS edition.
SCORED_IDENTITIES = (
    "male",
    "female",
    "homosexual_gay_or_lesbian",
    "christian",
    "jewish",
    "muslim",
    "black",
    "white",
    "psychiatric_or_mental_illness",
    "lgbtq",
    "other_religions",
)


@dataclass(frozen=True)
class Layout:
    label: str | None
    subtypes: dict[str, str]
    identities: list[str]


def find_source(
    path: Path, sources: Sequence[Source], input_format: Format | None
) -> Source | None:
    """The recipe's own source for this name, else a public one whose columns the file has."""
    for source in sources:
        if fnmatch(path.name, source.file):
            return source
    public = read_toml(Path(__file__).with_name("public_sources.toml"))["sources"]
    for source in msgspec.convert(public, list[Source]):
        named = set(filter(None, (source.text, source.label, source.stratum_column)))
        if fnmatch(path.name, source.file) and named <= set(
            read_columns(path, input_format=input_format)
        ):
            return source
    return None


def find_layout(
    path: Path, columns: Sequence[str], source: Source | None, settings: LabelSettings
) -> Layout:
    def require(name: str) -> str:
        if (column := name.strip().casefold()) not in columns:
            raise InputError(f"{path} has no column {name!r}; it has {', '.join(columns)}")
        return column

    if source and source.stratum_column:
        require(source.stratum_column)
    if source and source.label is None:
        return Layout(None, {}, [])
    if named := settings.label_column or (source and source.label):
        label = require(named)
    else:
        found = [name for name in LABEL_NAMES if name in columns]
        if len(found) != 1:
            problem = f"several label columns ({', '.join(found)})" if found else "no label column"
            raise InputError(f"{path} has {problem}: name one with --label-column")
        label = found[0]
    subtypes = {
        subtype: column
        for subtype in SUBTYPES
        for column in (JIGSAW_2018_NAMES.get(subtype, subtype), subtype)
        if column in columns and column != label
    }
    if settings.identity_columns is None:
        identities = [name for name in SCORED_IDENTITIES if name in columns]
    else:
        identities = [require(name) for name in settings.identity_columns.split(",") if name]
    return Layout(label, subtypes, identities)

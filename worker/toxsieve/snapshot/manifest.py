"""The layout of a snapshot, format 1. A change here must still open every stored snapshot."""

from typing import Any, Literal

import msgspec

FORMAT = 1
MANIFEST_FILE = "manifest.json"

EncoderKind = Literal["subwords", "words", "ngrams"]


class Blend(msgspec.Struct, frozen=True):
    """One label's calibrated logit: `bias` plus each named member's logit times its weight."""

    weights: dict[str, float]
    bias: float


# A blend for each label. A subtype's blend is its probability given that the text is toxic.
Calibration = dict[str, Blend]


class Member(msgspec.Struct, frozen=True, kw_only=True):
    encoder_kind: EncoderKind
    encoder: str
    window: int
    # The labels that it was trained on.
    labels: list[str]
    # The graphs hold no weights: they point into these safetensors files.
    weights: list[str]
    cpu_graph: str
    gpu_graph: str
    # Whether the CPU graph quantises its activations, on a scale taken from the whole batch.
    quantised: bool
    # What the trainer needs to rebuild the network around the weights.
    architecture: dict[str, Any]


class Thresholds(msgspec.Struct, frozen=True):
    """On the toxicity score. `block` is None where no threshold was precise enough."""

    review: float
    block: float | None


class Scoring(msgspec.Struct, frozen=True, kw_only=True):
    """How members' logits become scores and actions."""

    first_stage: list[str]
    # For the first stage's members together, for each member alone, and for all.
    first: Calibration
    alone: dict[str, Calibration]
    ensemble: Calibration
    # First-stage scores nearer than this to a threshold, in log odds, go on to the ensemble.
    margin: float
    thresholds: Thresholds
    # The share of toxic comments at which the scores are calibrated.
    base_rate: float


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    # A hash of all the other fields, so that a damaged manifest is noticed too.
    id: str
    created: str
    parent: str | None
    text_version: int
    # ISO 639 codes. Text in any other language is never allowed; with none, all text is judged.
    languages: list[str]
    members: dict[str, Member]
    scoring: Scoring
    # The recipe, row counts and validation figures. For people: serving does not read it.
    training: dict[str, Any]
    # The SHA-256 of every other file.
    files: dict[str, str]

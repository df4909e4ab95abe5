"""The records that cross the product's edges: verdicts, samples and feedback."""

from typing import Literal, NotRequired, TypedDict

import msgspec

TOXICITY = "toxicity"
SUBTYPES = ("severe_toxicity", "obscene", "threat", "insult", "identity_attack")
LABELS = (TOXICITY, *SUBTYPES)

MAX_TEXT_CHARACTERS = 100_000

CommentId = str | int | float
Action = Literal["allow", "review", "block", "unscored"]
Stage = Literal["first", "ensemble"]
Reason = Literal["empty", "too_long", "unsupported_language"]


class Sentence(TypedDict):
    """`text[start:end]` of the comment as it came, in code points, and its scores when alone."""

    start: int
    end: int
    flagged: bool
    scores: dict[str, float]


class Verdict(TypedDict):
    """An `unscored` verdict has a `reason`. Only for another language has it scores too."""

    id: CommentId
    flagged: bool
    action: Action
    scores: dict[str, float] | None
    stage: Stage | None
    model: str
    policy: str
    reason: NotRequired[Reason]
    sentences: NotRequired[list[Sentence]]


class Sample(msgspec.Struct, frozen=True, kw_only=True):
    """A comment copied from the stream for the trainer, with both stages' toxicity."""

    id: CommentId
    # Seconds since 1970.
    time: float
    text: str
    # A keyed hash, never the author's name.
    author: str | None = None
    first: float
    ensemble: float
    escalated: bool
    # Whether its hash chose it. Those samples, escalated or not, are a fair draw of traffic.
    audited: bool
    model: str

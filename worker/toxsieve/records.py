"""What goes out: the verdict, the same on every interface."""

from typing import Literal, NotRequired, TypedDict

TOXICITY = "toxicity"
SUBTYPES = ("severe_toxicity", "obscene", "threat", "insult", "identity_attack")
LABELS = (TOXICITY, *SUBTYPES)

MAX_TEXT_CHARACTERS = 100_000

CommentId = str | int | float
Action = Literal["allow", "review", "block", "unscored"]
Stage = Literal["first", "ensemble"]
Reason = Literal["empty", "too_long"]


class Verdict(TypedDict):
    """An `unscored` verdict has a `reason`, and neither scores nor a stage."""

    id: CommentId
    flagged: bool
    action: Action
    scores: dict[str, float] | None
    stage: Stage | None
    model: str
    policy: str
    reason: NotRequired[Reason]

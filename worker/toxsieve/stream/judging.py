"""Turns a batch of records into what must be published. Runs on a scoring thread."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from aiokafka import ConsumerRecord

from toxsieve.errors import SnapshotError
from toxsieve.records import Verdict
from toxsieve.scoring import Moderator
from toxsieve.scoring.live import LiveModel
from toxsieve.settings import WorkerSettings
from toxsieve.stream.decoding import Comment, CommentDecoder
from toxsieve.stream.drawing import Draw, Drawn
from toxsieve.stream.unreadable import Cause, UnreadableRecord, origin

log = logging.getLogger(__name__)

KeyAndValue = tuple[bytes | None, bytes]

_encode = msgspec.json.Encoder().encode


@dataclass
class Outcome:
    verdicts: list[Verdict] = field(default_factory=list)
    # The verdicts to publish, in order, by the partition that their comments came from.
    encoded: dict[int, list[KeyAndValue]] = field(default_factory=lambda: defaultdict(list))
    dead_letters: list[tuple[ConsumerRecord, Cause]] = field(default_factory=list)
    drawn: list[Drawn] = field(default_factory=list)
    tombstones: int = 0
    # On the monotonic clock.
    started_at: float = field(default_factory=time.monotonic)
    decoded_at: float = 0.0
    scored_at: float = 0.0


class Judge:
    def __init__(self, settings: WorkerSettings, model: LiveModel, draw: Draw | None) -> None:
        self._model = model
        self._draw = draw
        self._decoder = CommentDecoder(settings)
        self._only_flagged = settings.only_flagged
        self._explain = settings.explain

    def judge(self, records: Sequence[ConsumerRecord]) -> Outcome:
        """Raises SchemasUnavailable if it should be called again later."""
        outcome = Outcome()
        comments = self._decode(records, outcome)
        outcome.decoded_at = time.monotonic()

        serving = self._model.serving  # Read once, so that one snapshot scores the whole batch.
        verdicts = _score(serving.moderator, comments, self._explain)
        for comment, verdict in zip(comments, verdicts, strict=True):
            record = comment.record
            if verdict is None:
                outcome.dead_letters.append((record, "model_error"))
                continue
            outcome.verdicts.append(verdict)
            if not (self._only_flagged and verdict["action"] == "allow"):
                outcome.encoded[record.partition].append((record.key, _encode(verdict)))
            if self._draw and (drawn := self._draw.consider(comment, verdict, serving)):
                outcome.drawn.append(drawn)
        outcome.scored_at = time.monotonic()
        return outcome

    def _decode(self, records: Sequence[ConsumerRecord], outcome: Outcome) -> list[Comment]:
        comments = []
        for record in records:
            if record.value is None:
                outcome.tombstones += 1
                continue
            try:
                comments.append(self._decoder.decode(record))
            except UnreadableRecord as error:
                outcome.dead_letters.append((record, error.cause))
        return comments


def _score(
    moderator: Moderator, comments: list[Comment], explain: bool, *, retry: bool = True
) -> Sequence[Verdict | None]:
    """Halves a batch that fails. None stands for a comment that failed twice alone."""
    if not comments:
        return []
    texts = [comment.text for comment in comments]
    communities = [comment.community for comment in comments]
    try:
        verdicts = moderator.score_batch(texts, [comment.id for comment in comments], communities)
        for verdict, text, community in zip(verdicts, texts, communities, strict=True):
            if explain and verdict["flagged"]:
                moderator.explain([verdict], [text], [community])
        return verdicts
    except Exception as error:
        kind = type(error).__name__  # The message may quote the comment.
    if middle := len(comments) // 2:
        halves = comments[:middle], comments[middle:]
        return [verdict for half in halves for verdict in _score(moderator, half, explain)]
    if retry:
        return _score(moderator, comments, explain, retry=False)
    _require_working(moderator)
    place = origin(comments[0].record)
    log.warning("The model raises %s for %s", kind, place, extra={"event": "model_error"})
    return [None]


def _require_working(moderator: Moderator) -> None:
    """A model that fails on everything, as on a lost GPU, is not the comment's fault."""
    try:
        moderator.toxicity(["A plain comment."], "ensemble")
    except Exception as error:
        raise SnapshotError(f"model {moderator.model} has stopped working: {error!r}") from error

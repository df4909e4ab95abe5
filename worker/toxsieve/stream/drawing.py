"""Chooses the comments that are copied for the trainer. Runs on the scoring threads."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from toxsieve.kafka import hash_author
from toxsieve.records import CommentId, Verdict
from toxsieve.scoring.live import Serving
from toxsieve.settings import WorkerSettings
from toxsieve.stream.decoding import Comment, follow

# Longer ones would cost the ensemble, and the samples topic, out of all proportion.
MAX_SAMPLE_CHARACTERS = 5_000
BURST_SECONDS = 60


class Drawn(NamedTuple):
    """A sample that still lacks the other stage's score."""

    id: CommentId
    text: str
    author: str | None
    toxicity: float
    escalated: bool
    audited: bool
    serving: Serving


class RateLimit:
    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._most = self._tokens = max(1.0, per_second * BURST_SECONDS)
        self._clock = clock
        self._filled_at = clock()
        self._lock = threading.Lock()

    def allows(self) -> bool:
        with self._lock:
            now = self._clock()
            earned = (now - self._filled_at) * self._per_second
            self._tokens, self._filled_at = min(self._most, self._tokens + earned), now
            allowed = self._tokens >= 1
            self._tokens -= allowed
            return allowed


class Draw:
    def __init__(self, settings: WorkerSettings, author_key: bytes) -> None:
        self._key = author_key
        self._share = settings.sample_share
        self._author_path = settings.author_field.split(".")
        self._do_not_store_path = settings.do_not_store_field.split(".")
        # A limit each, so that neither kind crowds out the other. A comment that its hash chose
        # counts against the first alone, or the audit would lean towards escalated ones.
        self._audits = RateLimit(settings.sample_rate / 2)
        self._escalations = RateLimit(settings.sample_rate / 2)

    def consider(self, comment: Comment, verdict: Verdict, serving: Serving) -> Drawn | None:
        scores = verdict["scores"]
        if scores is None or "reason" in verdict or len(comment.text) > MAX_SAMPLE_CHARACTERS:
            return None
        escalated, audited = verdict["stage"] == "ensemble", self._chosen_by_hash(comment.id)
        if not (escalated or audited) or _is_set(follow(comment.document, self._do_not_store_path)):
            return None
        if not (self._audits if audited else self._escalations).allows():
            return None
        author = follow(comment.document, self._author_path)
        known = author not in (None, "") and not isinstance(author, dict | list)
        hashed = hash_author(self._key, author) if known else None
        return Drawn(
            comment.id, comment.text, hashed, scores["toxicity"], escalated, audited, serving
        )

    def _chosen_by_hash(self, comment_id: CommentId) -> bool:
        """Keyed, so that nobody can aim at the draw; and the same on every worker."""
        return int(hash_author(self._key, f"comment {comment_id}")[:8], 16) < self._share * 2**32


def _is_set(flag: Any) -> bool:
    """In doubt, a comment is not stored."""
    return flag.lower() not in ("", "false", "0") if isinstance(flag, str) else bool(flag)

"""Verdicts for comments. The worker, the commands and the Python API all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from toxsieve.errors import InputError
from toxsieve.records import MAX_TEXT_CHARACTERS, CommentId, Reason, Stage, Verdict
from toxsieve.scoring.cascade import Cascade
from toxsieve.scoring.parallel import in_parallel, usable_cores
from toxsieve.scoring.policy import Policy
from toxsieve.scoring.runtime import choose_hardware
from toxsieve.settings import Device
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.registry import open_snapshot
from toxsieve.text.language import other_language
from toxsieve.text.prepare import prepare


class Moderator:
    """Scores with a registry's live snapshot, or with the bundled one. Safe across threads."""

    def __init__(
        self,
        registry: str | Path | Snapshot | None = None,
        *,
        device: Device = "auto",
        full_ensemble: bool = False,
    ) -> None:
        self.device = choose_hardware(device)
        snapshot = registry if isinstance(registry, Snapshot) else open_snapshot(registry)
        self.model = snapshot.manifest.id
        self.labels = tuple(snapshot.manifest.scoring.ensemble)
        self.languages = tuple(snapshot.manifest.languages)
        self.threads = usable_cores()
        self._cascade = Cascade(snapshot, self.device)
        self._policy = Policy(snapshot.manifest.scoring.thresholds)
        self._stage: Stage | None = "ensemble" if full_ensemble else None
        # A member that cannot run should fail now, not at the first comment that escalates.
        self._cascade.score(["A comment to warm up on."], "ensemble")

    def score(
        self, texts: str | Iterable[str], ids: Iterable[CommentId] | None = None
    ) -> list[Verdict]:
        """One verdict for each text, in order. Without `ids`, the ids count from 0."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        ids = list(range(len(texts)) if ids is None else ids)
        if len(ids) != len(texts):
            raise InputError(f"there are {len(ids)} ids for {len(texts)} texts")
        return list(self.stream(zip(ids, texts, strict=True)))

    def stream(self, comments: Iterable[tuple[CommentId, str]]) -> Iterator[Verdict]:
        """Verdicts for (id, text) pairs, in order, on all cores and in flat memory."""
        for verdicts in in_parallel(self.score_batch, comments):
            yield from verdicts

    def toxicity(self, texts: Sequence[str], stage: Stage) -> list[float]:
        """What one stage makes of texts that have scores, on the calling thread."""
        toxicity: list[float] = self._cascade.score(list(map(prepare, texts)), stage)[0][
            :, 0
        ].tolist()
        return toxicity

    def score_batch(
        self,
        texts: Sequence[str],
        ids: Sequence[CommentId],
        communities: Sequence[str | None] | None = None,
    ) -> list[Verdict]:
        """Scores one batch on the calling thread."""
        prepared = [prepare(text) if len(text) <= MAX_TEXT_CHARACTERS else None for text in texts]
        scores, escalated = self._cascade.score([text for text in prepared if text], self._stage)
        results = zip(scores.tolist(), escalated.tolist(), strict=True)
        return [
            self._scored(comment_id, text, *next(results))
            if text
            else self._unscored(comment_id, "too_long" if text is None else "empty")
            for comment_id, text in zip(ids, prepared, strict=True)
        ]

    def _scored(
        self, comment_id: CommentId, text: str, scores: list[float], escalated: bool
    ) -> Verdict:
        action = self._policy.action(scores[0])
        verdict: Verdict = {
            "id": comment_id,
            "flagged": action != "allow",
            "action": action,
            "scores": dict(zip(self.labels, scores, strict=True)),
            "stage": "ensemble" if escalated else "first",
            "model": self.model,
            "policy": self._policy.id,
        }
        # The model cannot vouch for another language either way: it neither allows nor blocks it.
        if self.languages and other_language(text, self.languages):
            if verdict["flagged"]:
                verdict["action"] = "review"
            else:
                verdict["action"], verdict["reason"] = "unscored", "unsupported_language"
        return verdict

    def _unscored(self, comment_id: CommentId, reason: Reason) -> Verdict:
        return {
            "id": comment_id,
            "flagged": False,
            "action": "unscored",
            "reason": reason,
            "scores": None,
            "stage": None,
            "model": self.model,
            "policy": self._policy.id,
        }

"""Verdicts for comments. The worker, the commands and the Python API all come through here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

from toxsieve.errors import InputError
from toxsieve.records import MAX_TEXT_CHARACTERS, Action, CommentId, Reason, Stage, Verdict
from toxsieve.scoring.cascade import Cascade
from toxsieve.scoring.parallel import in_parallel, usable_cores
from toxsieve.scoring.policy import Policy, PolicyFile, actions
from toxsieve.scoring.runtime import choose_runtime
from toxsieve.settings import CascadeSettings, Device, ModelSettings
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.registry import open_snapshot
from toxsieve.text.language import other_language
from toxsieve.text.prepare import prepare
from toxsieve.text.sentences import sentences

# An id and a text, and perhaps a community.
Comment = tuple[CommentId, str] | tuple[CommentId, str, str | None]


class Moderator:
    """Scores with a registry's live snapshot, or with the bundled one. Safe across threads."""

    def __init__(
        self,
        registry: str | Path | Snapshot | None = None,
        *,
        device: Device = "auto",
        runtime: str = "onnx",
        full_ensemble: bool = False,
        policy: str | Path | PolicyFile | None = None,
    ) -> None:
        chosen = choose_runtime(runtime, device)
        self.device = chosen.hardware
        rules = policy if isinstance(policy, PolicyFile) else PolicyFile.read(policy)
        snapshot = registry if isinstance(registry, Snapshot) else open_snapshot(registry)
        scoring = snapshot.manifest.scoring
        self.model = snapshot.manifest.id
        self.labels = tuple(scoring.ensemble)
        self.languages = tuple(snapshot.manifest.languages)
        self.base_rate = scoring.base_rate
        # With a GPU, one thread tokenises while another waits for it.
        self.threads = max(usable_cores(), 2 if self.device == "cuda" else 1)
        self._policy = Policy(rules, scoring.thresholds, self.labels)
        self._cascade = Cascade(snapshot, chosen)
        self._full_ensemble = full_ensemble
        # A member that cannot run should fail now, not at the first comment that escalates.
        self.toxicity(["A comment to warm up on."], "ensemble")

    def score(
        self,
        texts: str | Iterable[str],
        ids: Iterable[CommentId] | None = None,
        *,
        community: str | None = None,
        explain: bool = False,
    ) -> list[Verdict]:
        """One verdict for each text, in order. Without `ids`, the ids count from 0."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        ids = list(range(len(texts)) if ids is None else ids)
        if len(ids) != len(texts):
            raise InputError(f"there are {len(ids)} ids for {len(texts)} texts")
        comments = zip(ids, texts, [community] * len(ids), strict=True)
        return list(self.stream(comments, explain=explain))

    def stream(self, comments: Iterable[Comment], *, explain: bool = False) -> Iterator[Verdict]:
        """Verdicts for (id, text) or (id, text, community), in order and in flat memory."""

        def score_chunk(chunk: list[Comment]) -> list[Verdict]:
            communities = [each[2] if len(each) == 3 else None for each in chunk]
            texts = [each[1] for each in chunk]
            verdicts = self.score_batch(texts, [each[0] for each in chunk], communities)
            if explain:
                self.explain(verdicts, texts, communities)
            return verdicts

        for verdicts in in_parallel(score_chunk, comments, _text_length, self.threads):
            yield from verdicts

    def toxicity(self, texts: Sequence[str], stage: Stage) -> list[float]:
        """What one stage makes of texts that have scores, on the calling thread."""
        scores, _ = self._cascade.score(list(map(prepare, texts)), stage)
        return list(scores[:, 0].tolist())

    def score_batch(
        self,
        texts: Sequence[str],
        ids: Sequence[CommentId],
        communities: Sequence[str | None],
    ) -> list[Verdict]:
        """Scores one batch on the calling thread."""
        prepared = [prepare(text) if len(text) <= MAX_TEXT_CHARACTERS else None for text in texts]
        limits = self._policy.limits(list(compress(communities, prepared)))
        scores, escalated = self._cascade.score(
            [text for text in prepared if text], "ensemble" if self._full_ensemble else limits
        )
        results = zip(actions(scores, limits), scores.tolist(), escalated.tolist(), strict=True)
        return [
            self._scored(comment_id, text, *next(results))
            if text
            else self._unscored(comment_id, "too_long" if text is None else "empty")
            for comment_id, text in zip(ids, prepared, strict=True)
        ]

    def explain(
        self, verdicts: Sequence[Verdict], texts: Sequence[str], communities: Sequence[str | None]
    ) -> None:
        """Adds `sentences` to each of the texts' verdicts that has scores."""
        parts = []
        for verdict, text, community in zip(verdicts, texts, communities, strict=True):
            if verdict["scores"] is not None:
                verdict["sentences"] = []
                parts += [(verdict, span, text, community) for span in sentences(text)]
        alone = self.score_batch(
            [text[start:end] for _, (start, end), text, _ in parts],
            range(len(parts)),
            [community for *_, community in parts],
        )
        for (verdict, (start, end), *_), own in zip(parts, alone, strict=True):
            if own["scores"] is not None:
                verdict["sentences"].append(
                    {"start": start, "end": end, "flagged": own["flagged"], "scores": own["scores"]}
                )

    def _scored(
        self, comment_id: CommentId, text: str, action: Action, scores: list[float], escalated: bool
    ) -> Verdict:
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


def moderator_factory(
    model: ModelSettings, cascade: CascadeSettings
) -> Callable[[Snapshot | str | None], Moderator]:
    """Reads the policy file once, so that every snapshot is served under the same one."""
    return partial(
        Moderator,
        device=model.device,
        runtime=cascade.runtime,
        full_ensemble=cascade.full_ensemble,
        policy=PolicyFile.read(cascade.policy),
    )


def _text_length(comment: Comment) -> int:
    if not isinstance(text := comment[1], str):
        raise InputError(f"the text of comment {comment[0]} is {type(text).__name__}, not str")
    return len(text)

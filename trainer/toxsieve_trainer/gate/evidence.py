"""Measures the live snapshot and the candidate on the same rows, through the serving path."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from toxsieve.scoring.cascade import Mask, Scores
from toxsieve.snapshot.folder import Snapshot
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import (
    CASCADE,
    FIRST_STAGE,
    FULL_ENSEMBLE,
    Judge,
    Verdicts,
    served,
)
from toxsieve_trainer.gate.probes import group_patterns, probes
from toxsieve_trainer.gate.rules import Agreement, Changes, Evidence, Pair, Probes, Quality

_RESAMPLES = 200


def gather_evidence(
    live: Snapshot,
    candidate: Snapshot,
    *,
    labelled: Examples | None,
    traffic: Sequence[str],
    probe_baseline: Mapping[str, int],
) -> Evidence:
    """Neither `labelled` nor `traffic` may have been trained on."""
    old, new = Judge(live), Judge(candidate)
    before, after = old(traffic), new(traffic)
    old_passed, new_passed = _probes_passed(live), _probes_passed(candidate)
    flipped = (before.flags[CASCADE] != after.flags[CASCADE]) | (before.blocked != after.blocked)
    return Evidence(
        quality=None if labelled is None else _quality(old, new, labelled),
        agreement=agreement(before, after),
        probes={
            kind: Probes(total, probe_baseline.get(kind, old_passed[kind]), new_passed[kind])
            for kind, total in Counter(probe.kind for probe in probes()).items()
        },
        flips=float(np.mean(flipped)),
        escalated=Pair(float(before.escalated.mean()), float(after.escalated.mean())),
    )


def agreement(before: Verdicts, after: Verdicts) -> Agreement:
    """Each first stage against its own ensemble, which a round blends in the same ratio."""
    both = before, after
    gaps = [float(abs(v.toxicity[FIRST_STAGE] - v.toxicity[FULL_ENSEMBLE]).mean()) for v in both]
    wrong = [v.flags[FIRST_STAGE] != v.flags[FULL_ENSEMBLE] for v in both]
    return Agreement(Pair(*gaps), Pair(*(float(each.mean()) for each in wrong)), _changes(*wrong))


def _quality(old: Judge, new: Judge, rows: Examples) -> Quality:
    both = [judge(rows.texts.tolist()) for judge in (old, new)]
    before, after = (each.flags[CASCADE] != rows.toxic for each in both)

    def aucs(weights: Scores) -> list[float]:
        return [Scored(each.toxicity[CASCADE], rows.toxic, weights).auc() for each in both]

    def by_group(side: Mask) -> dict[str, Changes]:
        return {name: _changes(before[side & g], after[side & g]) for name, g in groups.items()}

    groups = rows.identities | {
        name: np.array([bool(pattern.search(text)) for text in rows.texts])
        for name, pattern in group_patterns().items()
    }
    newly_blocked = both[1].blocked & ~both[0].blocked
    draws = np.random.default_rng(0).poisson(size=(_RESAMPLES, len(rows))).astype(np.float64)
    return Quality(
        rows=len(rows),
        auc=Pair(*aucs(np.ones(len(rows)))),
        auc_error=float(np.nanstd(np.diff(list(map(aucs, draws))))),
        decisions=_changes(before, after),
        newly_blocked=int(newly_blocked.sum()),
        wrongly_blocked=int((newly_blocked & ~rows.toxic).sum()),
        false_alarms=by_group(~rows.toxic),
        misses=by_group(rows.toxic),
    )


def _changes(wrong_before: Mask, wrong_after: Mask) -> Changes:
    return Changes(
        int((wrong_after & ~wrong_before).sum()), int((wrong_before & ~wrong_after).sum())
    )


def _probes_passed(snapshot: Snapshot) -> dict[str, int]:
    toxicity = served(snapshot, [probe.text for probe in probes()])
    flags = toxicity >= snapshot.manifest.scoring.thresholds.review
    return Counter(p.kind for p, flag in zip(probes(), flags, strict=True) if flag == p.toxic)

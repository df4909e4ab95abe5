"""The gate itself: a pure function from figures to a decision with its reasons."""

import math
from collections.abc import Iterator

import msgspec

# However noisy the labels are, a fall in AUC past this is never put down to noise.
MOST_AUC_LOSS = 0.01
# Of the rows that are newly blocked. They lie near the line, where precision is lowest.
MOST_WRONG_BLOCKS = 0.2
MOST_FLIPS_WITH_LABELS = 0.3
MOST_FLIPS_WITHOUT_LABELS = 0.06
# A share of each kind of probe, since a few always lie near the threshold.
MOST_PROBES_LOST = 0.1
MOST_ESCALATION_GROWTH = 1.25
_ESCALATION_SLACK = 0.02


class Figures(msgspec.Struct, frozen=True):
    pass


class Pair(Figures, frozen=True):
    before: float
    after: float


class Changes(Figures, frozen=True):
    """Of the decisions on the same rows."""

    newly_wrong: int
    newly_right: int

    @property
    def worse_than_chance(self) -> bool:
        """McNemar's test, at two standard errors."""
        return self.newly_wrong - self.newly_right > 2 * math.sqrt(
            self.newly_wrong + self.newly_right
        )


class Quality(Figures, frozen=True):
    """On people's labels that no training has used."""

    rows: int
    auc: Pair
    # The standard error of the difference.
    auc_error: float
    decisions: Changes
    newly_blocked: int
    # The harmless ones among those.
    wrongly_blocked: int
    # For the rows that mention each group: the harmless ones, and the toxic ones.
    false_alarms: dict[str, Changes]
    misses: dict[str, Changes]


class Agreement(Figures, frozen=True):
    """Of the first stage with the ensemble, on stream rows that no training has used."""

    score_gap: Pair
    disagreement: Pair
    decisions: Changes


class Probes(Figures, frozen=True):
    total: int
    # Passed by the snapshot that the rounds began from, so that small losses cannot add up.
    baseline: int
    passed: int


class Evidence(Figures, frozen=True):
    quality: Quality | None
    agreement: Agreement
    probes: dict[str, Probes]
    flips: float
    escalated: Pair


class Decision(msgspec.Struct, frozen=True):
    passed: bool
    reasons: list[str]


def decide(evidence: Evidence) -> Decision:
    checks = list(_checks(evidence))
    reasons = [f"{'ok' if passed else 'FAILED'}: {finding}" for passed, finding in checks]
    return Decision(all(passed for passed, _ in checks), reasons)


def _checks(evidence: Evidence) -> Iterator[tuple[bool, str]]:
    if evidence.quality:
        yield from _quality(evidence.quality)
    else:
        yield from _agreement(evidence.agreement)

    lost = [
        f"{kind} ({each.baseline} to {each.passed} of {each.total})"
        for kind, each in evidence.probes.items()
        if each.baseline - each.passed > max(1, MOST_PROBES_LOST * each.total)
    ]
    yield not lost, f"probes got worse: {', '.join(lost)}" if lost else "every kind of probe holds"

    most = MOST_FLIPS_WITH_LABELS if evidence.quality else MOST_FLIPS_WITHOUT_LABELS
    yield evidence.flips <= most, f"{evidence.flips:.1%} of actions flip; the limit is {most:.0%}"

    before, after = evidence.escalated.before, evidence.escalated.after
    most = before * MOST_ESCALATION_GROWTH + _ESCALATION_SLACK
    yield after <= most, f"{after:.1%} escalate, from {before:.1%}; the limit is {most:.1%}"


def _quality(quality: Quality) -> Iterator[tuple[bool, str]]:
    before, after = quality.auc.before, quality.auc.after
    least = before - min(MOST_AUC_LOSS, quality.auc_error)
    yield (
        after >= least,
        f"AUC on {quality.rows:,} labelled rows is {after:.3f}, from {before:.3f}; "
        f"the least allowed is {least:.3f}",
    )
    changes = quality.decisions
    yield (
        not changes.worse_than_chance,
        f"{changes.newly_right} of their flags are newly right, {changes.newly_wrong} newly wrong",
    )
    expected = MOST_WRONG_BLOCKS * quality.newly_blocked
    yield (
        quality.wrongly_blocked <= expected + 2 * math.sqrt(expected * (1 - MOST_WRONG_BLOCKS)),
        f"{quality.newly_blocked} are newly blocked, {quality.wrongly_blocked} of them harmless",
    )
    worse = [
        f"{group} ({mistake})"
        for mistake, groups in (("false alarms", quality.false_alarms), ("misses", quality.misses))
        for group, each in groups.items()
        if each.worse_than_chance
    ]
    yield not worse, f"groups got worse: {', '.join(worse)}" if worse else "every group holds"


def _agreement(agreement: Agreement) -> Iterator[tuple[bool, str]]:
    gap, share = agreement.score_gap, agreement.disagreement
    yield (
        gap.after < gap.before,
        f"the first stage's scores are {gap.after:.4f} from the ensemble's, from {gap.before:.4f}; "
        "that must fall",
    )
    yield (
        not agreement.decisions.worse_than_chance,
        f"it disagrees with the ensemble on {share.after:.1%} of flags, from {share.before:.1%}",
    )

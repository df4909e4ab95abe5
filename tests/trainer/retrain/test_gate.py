import msgspec
import pytest

from toxsieve_trainer.gate.rules import Agreement, Changes, Evidence, Pair, Probes, Quality, decide

replace = msgspec.structs.replace

QUALITY = Quality(
    rows=400,
    auc=Pair(0.85, 0.848),
    auc_error=0.004,
    decisions=Changes(newly_wrong=12, newly_right=9),
    newly_blocked=20,
    wrongly_blocked=5,
    false_alarms={"women": Changes(3, 1)},
    misses={"women": Changes(0, 2)},
)
AGREEMENT = Agreement(Pair(0.05, 0.04), Pair(0.06, 0.04), Changes(5, 25))
GOOD = Evidence(QUALITY, AGREEMENT, {"insults": Probes(24, 23, 21)}, 0.1, Pair(0.1, 0.12))
UNLABELLED = replace(GOOD, quality=None, flips=0.03)


@pytest.mark.parametrize("evidence", [GOOD, UNLABELLED])
def test_changes_within_noise_pass(evidence):
    decision = decide(evidence)
    assert decision.passed
    assert all(reason.startswith("ok: ") for reason in decision.reasons)


def quality(**changes):
    return replace(GOOD, quality=replace(QUALITY, **changes))


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        (quality(auc=Pair(0.85, 0.84)), "AUC"),
        (quality(auc=Pair(0.85, 0.83), auc_error=0.05), "AUC"),
        (quality(auc=Pair(0.85, float("nan"))), "AUC"),
        (quality(decisions=Changes(30, 9)), "30 newly wrong"),
        (quality(false_alarms={"women": Changes(6, 0)}), "women (false alarms)"),
        (quality(wrongly_blocked=9), "newly blocked"),
        (quality(misses={"women": Changes(6, 0)}), "women (misses)"),
        (replace(GOOD, probes={"insults": Probes(24, 23, 20)}), "insults (23 to 20 of 24)"),
        (replace(GOOD, flips=0.35), "flip"),
        (replace(GOOD, escalated=Pair(0.1, 0.2)), "escalate"),
        (replace(UNLABELLED, flips=0.1), "flip"),
        (
            replace(UNLABELLED, agreement=replace(AGREEMENT, score_gap=Pair(0.05, 0.05))),
            "must fall",
        ),
        (replace(UNLABELLED, agreement=replace(AGREEMENT, decisions=Changes(25, 5))), "disagrees"),
    ],
)
def test_each_fault_alone_is_rejected_with_its_reason(evidence, cause):
    decision = decide(evidence)
    (failure,) = [reason for reason in decision.reasons if reason.startswith("FAILED")]
    assert not decision.passed
    assert cause in failure

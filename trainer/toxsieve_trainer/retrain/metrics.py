"""The trainer's metrics for Prometheus."""

from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge

from toxsieve_trainer.retrain.rounds import Outcome, Result

METRICS = CollectorRegistry()

# Registered at the first success, so that pushing a failure leaves the gateway's value as it is.
_LAST_SUCCESS = Gauge(
    "toxsieve_retrain_last_success_timestamp_seconds",
    "When a round last ended without a fault, whatever its outcome.",
    registry=None,
)
_OUTCOME = Gauge(
    "toxsieve_retrain_last_outcome", "1 for the last outcome.", ["outcome"], registry=METRICS
)
_DURATION = Gauge(
    "toxsieve_retrain_duration_seconds", "How long the last round took.", registry=METRICS
)
_ROWS = Gauge("toxsieve_retrain_rows", "Rows in the last round.", ["kind"], registry=METRICS)
_CANDIDATE = Gauge(
    "toxsieve_retrain_candidate", "The last candidate's figures.", ["figure"], registry=METRICS
)


def record(result: Result, seconds: float) -> None:
    for outcome in get_args(Outcome):
        _OUTCOME.labels(outcome).set(outcome == result.outcome)
    _DURATION.set(seconds)
    if result.outcome != "failed":
        _LAST_SUCCESS.set_to_current_time()
        with suppress(ValueError):  # It is registered already.
            METRICS.register(_LAST_SUCCESS)
    _ROWS.clear()
    for kind, count in result.rows.items():
        _ROWS.labels(kind).set(count)
    if evidence := result.evidence:
        probes = evidence.probes.values()
        figures = {
            "disagreement": evidence.agreement.disagreement.after,
            "flips": evidence.flips,
            "escalated": evidence.escalated.after,
            "probes_passed": sum(p.passed for p in probes) / sum(p.total for p in probes),
        }
        if quality := evidence.quality:
            figures |= {"auc": quality.auc.after, "parent_auc": quality.auc.before}
        _CANDIDATE.clear()
        for name, value in figures.items():
            _CANDIDATE.labels(name).set(value)

"""One round, from top to bottom: divide the rows, make a candidate, gate it, promote it."""

import logging
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

import msgspec

from toxsieve.settings.retrain import PseudoLabelMethod as Method
from toxsieve.snapshot.folder import BUNDLED, Snapshot, read_manifest
from toxsieve.snapshot.manifest import Manifest
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.gate.evidence import gather_evidence
from toxsieve_trainer.gate.rules import Evidence, decide
from toxsieve_trainer.retrain.candidate import make_candidate
from toxsieve_trainer.retrain.material import FEWEST_LABELS, FEWEST_STREAM_ROWS, Material
from toxsieve_trainer.retrain.tuning import Tuner

log = logging.getLogger(__name__)

Outcome = Literal["promoted", "rejected", "nothing_to_do", "failed"]


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    summary: str
    reasons: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)
    evidence: Evidence | None = None
    candidate: Snapshot | None = None


def attempt(material: Material, method: Method, tuner: Tuner, earlier: list[Manifest]) -> Result:
    """Says what the round comes to, and changes nothing."""
    parent = tuner.parent.manifest
    inputs = f"{material.digest} {method} {tuner.seed}"
    if why := _why_not(material, method, parent, inputs, earlier):
        return Result("nothing_to_do", f"Nothing to do: {why}.", rows=material.counts)
    if not material.people and material.counts["labelled"]:
        log.warning("too few labels to train and judge on; going on with pseudo-labels alone")

    made = make_candidate(material, method, tuner)
    manifest = msgspec.structs.replace(
        parent,
        parent=parent.id,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        scoring=made.scoring,
    )
    log.info("gating")
    evidence = gather_evidence(
        tuner.parent,
        Snapshot(manifest, made.files),
        labelled=material.people.gate if material.people else None,
        traffic=material.traffic,
        probe_baseline=parent.training.get("probe_baseline", {}),
    )
    decision = decide(evidence)
    report = made.report | {
        "inputs": inputs,
        "origin": tuner.origin.manifest.id,
        "gate": decision,
        "evidence": evidence,
        "probe_baseline": {kind: each.baseline for kind, each in evidence.probes.items()},
    }
    manifest = msgspec.structs.replace(manifest, training=msgspec.to_builtins(report))
    candidate = Snapshot.seal(manifest, made.files)
    outcome: Outcome = "promoted" if decision.passed else "rejected"
    summary = (
        f"Snapshot {candidate.manifest.id} {'passed' if decision.passed else 'failed'} the gate."
    )
    return Result(outcome, summary, decision.reasons, made.report["rows"], evidence, candidate)


def origin_of(parent: Snapshot, registry: Registry | None) -> Snapshot:
    """The snapshot that the parent's rounds began from; the parent itself where that is gone."""
    if registry is None or (wanted := parent.manifest.training.get("origin")) is None:
        return parent
    if wanted == read_manifest(BUNDLED).id:
        return Snapshot.read(BUNDLED)
    if wanted in {manifest.id for manifest in registry.manifests()}:
        return registry.read(wanted)
    log.warning(f"snapshot {wanted}, which the rounds began from, is gone; holding to the live one")
    return parent


def conclude(result: Result, registry: Registry, live_at_start: str | None) -> Result:
    """Stores the candidate with its reasons, and promotes it if it passed."""
    if result.candidate is None:
        return result
    registry.publish(result.candidate)
    outcome, ending = result.outcome, "The live one stays."
    if outcome == "promoted":
        if registry.promote_if_live(result.candidate.manifest.id, live_at_start):
            ending = "It is live."
        else:
            outcome, ending = "rejected", "It is not promoted: the live one changed meanwhile."
    return Result(
        outcome, f"{result.summary} {ending}", result.reasons, result.rows, result.evidence
    )


def _why_not(
    material: Material, method: Method, parent: Manifest, inputs: str, earlier: list[Manifest]
) -> str | None:
    # This also keeps a scheduled round from undoing a rollback.
    tried = [parent, *(manifest for manifest in earlier if manifest.parent == parent.id)]
    if any(manifest.training.get("inputs") == inputs for manifest in tried):
        return "a round has already learned from exactly these rows"
    if material.people:
        return None
    few = f"{material.counts['labelled']:,} labels are too few ({FEWEST_LABELS} of both classes)"
    if method == "none" or set(parent.members) == set(parent.scoring.first_stage):
        return f"{few}, and there is no ensemble to label the stream or it is turned off"
    if material.counts["stream"] < FEWEST_STREAM_ROWS or not material.traffic:
        return f"{few}, and so are {material.counts['stream']:,} stream rows ({FEWEST_STREAM_ROWS})"
    return None

"""What a trainer does to a registry, without the training."""

from itertools import count

from tests.support.snapshots import tiny
from toxsieve.errors import SnapshotError
from toxsieve.snapshot.registry import Registry


def promote_children(location: str, numbers: range) -> list[str]:
    """Publishes a child of whatever is live, for each number. Returns those that went live."""
    registry, promoted = Registry(location), []
    for number in numbers:
        child = tiny(number, parent=registry.live_id())
        registry.publish(child)
        if registry.promote_if_live(child.manifest.id, child.manifest.parent):
            promoted.append(child.manifest.id)
    return promoted


def churn(location: str, first_number: int, started) -> None:
    """Publishes, promotes, rolls back and prunes until it is killed."""
    registry = Registry(location)
    for number in count(first_number, 2):
        try:
            promote_children(location, range(number, number + 2))
            registry.rollback()
        except SnapshotError as error:
            # The other trainer may have pruned the candidate, or rolled back first.
            if not any(cause in str(error) for cause in ("has no snapshot", "already serves")):
                raise
        registry.prune(keep=1)
        started.set()

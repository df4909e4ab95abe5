"""What runs a member's network: the small interface, and the choice of runtime and device."""

import logging
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from toxsieve.errors import SettingsError
from toxsieve.settings import Device
from toxsieve.snapshot.manifest import Member
from toxsieve.text.windows import Inputs

log = logging.getLogger(__name__)

Logits = NDArray[np.float32]
Hardware = Literal["cpu", "cuda"]

_TOKEN_BUDGET = {"cpu": 2_048, "cuda": 65_536}
_NGRAMS_FOR_A_TOKEN = 16


class Session(Protocol):
    """One member's network. Several threads may call it at once."""

    # The padded tokens that one call should have at most.
    token_budget: int

    def run(self, inputs: Inputs) -> Logits:
        """Raises MemoryError if the batch does not fit."""


class Runtime(Protocol):
    @property
    def hardware(self) -> Hardware: ...

    def open(self, member: Member, files: Mapping[str, bytes]) -> Session: ...


def choose_runtime(name: str, device: Device) -> Runtime:
    """Runtimes are entry points, so that the one in torch can live with the trainer."""
    if device not in get_args(Device):
        raise SettingsError(f"the device must be auto, cpu or cuda, not {device!r}")
    known = entry_points(group="toxsieve.runtimes")
    if name not in known.names:
        raise SettingsError(f"the runtime must be {' or '.join(sorted(known.names))}, not {name!r}")
    try:
        runtime: Runtime = known[name].load()(device)
    except ImportError as error:
        raise SettingsError(
            f"the runtime {name} needs {error.name}: pip install '.[train]'"
        ) from None
    return runtime


def token_budget(member: Member, hardware: Hardware) -> int:
    return _TOKEN_BUDGET[hardware] * (_NGRAMS_FOR_A_TOKEN if member.encoder_kind == "ngrams" else 1)


def run_within_memory(session: Session, inputs: Inputs) -> Logits:
    """Halves a batch that does not fit, and keeps later batches to the size that did."""
    try:
        return session.run(inputs)
    except MemoryError:
        if not (half := len(inputs["ids"]) // 2):
            raise
    session.token_budget = min(session.token_budget, inputs["ids"].size // 2)
    log.warning("Out of memory; batches now hold %d tokens", session.token_budget)
    halves = ({k: v[rows] for k, v in inputs.items()} for rows in (np.s_[:half], np.s_[half:]))
    return np.concatenate([run_within_memory(session, each) for each in halves])

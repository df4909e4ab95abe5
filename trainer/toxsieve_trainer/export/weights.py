"""The stored form of a network's weights, from which every other form is derived.

A large matrix is int8 with a scale for each row, under `<name>.scale`; all else is fp16.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from toxsieve_trainer.fit.transformer import TransformerNetwork

SCALE = ".scale"
_FROZEN = "vectors.frozen"
_LARGE_TABLE = 4_000_000
# Seven bits: on CPUs without VNNI, sums of full int8 products overflow and give wrong scores.
_MATRIX_RANGE = 63
_TABLE_RANGE = 127


@dataclass(frozen=True)
class Place:
    """Where a tensor's bytes are in a safetensors file."""

    file: str
    dtype: str
    shape: list[int]
    offset: int
    length: int


def stored_name(name: str) -> str:
    """Voters share one frozen table."""
    return _FROZEN if name.endswith(_FROZEN) else name


def own_file(member: str) -> str:
    return f"{member}.safetensors"


def pack(member: str, network: nn.Module, *, fine_tuned: bool = False) -> dict[str, bytes]:
    """A frozen table has a file to itself, named by content, so that members share it too."""
    matrices = {
        id(module.weight)
        for outer in network.modules()
        if isinstance(outer, TransformerNetwork)
        for module in outer.model.base_model.modules()
        if isinstance(module, nn.Linear)
    }
    own: dict[str, Tensor] = {}
    shared: dict[str, Tensor] = {}
    for name, tensor in network.state_dict(keep_vars=True).items():
        stored = shared if stored_name(name) == _FROZEN else own
        if id(tensor) in matrices:
            stored |= _quantise(name, tensor.detach(), _MATRIX_RANGE, dither=fine_tuned)
        elif tensor.numel() >= _LARGE_TABLE and tensor.dim() == 2:
            stored |= _quantise(stored_name(name), tensor.detach(), _TABLE_RANGE)
        else:
            small = tensor.half() if tensor.is_floating_point() else tensor.clone()
            stored[stored_name(name)] = small.detach().contiguous()
    files = {own_file(member): safetensors.torch.save(own)}
    if shared:
        content = safetensors.torch.save(shared)
        files[f"vectors-{sha256(content).hexdigest()[:8]}.safetensors"] = content
    return files


def unpack(files: Iterable[bytes], network: nn.Module) -> None:
    """Loads the trainable fp32 form into the network."""
    stored = {name: t for content in files for name, t in safetensors.torch.load(content).items()}

    def restore(name: str) -> Tensor:
        return stored[name] * stored[name + SCALE] if name + SCALE in stored else stored[name]

    network.load_state_dict({name: restore(stored_name(name)) for name in network.state_dict()})


def locate(files: dict[str, bytes]) -> dict[str, Place]:
    places = {}
    for file, content in files.items():
        data_start = 8 + int.from_bytes(content[:8], "little")
        for name, entry in msgspec.json.decode(content[8:data_start]).items():
            start, end = entry["data_offsets"]
            places[name] = Place(
                file, entry["dtype"], entry["shape"], data_start + start, end - start
            )
    return places


def _quantise(
    name: str, matrix: Tensor, largest: int, *, dither: bool = False
) -> dict[str, Tensor]:
    scale = matrix.abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / largest
    steps = matrix / scale
    if dither:
        # Fine-tuning moves a stored weight by less than a step, which rounding would undo.
        steps += torch.rand(steps.shape, generator=torch.Generator().manual_seed(0)) - 0.5
    rounded = steps.round().clamp(-largest, largest).to(torch.int8)
    return {name: rounded.contiguous(), name + SCALE: scale}

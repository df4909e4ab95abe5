"""Serves a snapshot's members in torch, for hosts that have CUDA torch and no ONNX Runtime GPU."""

from collections.abc import Mapping

import torch

from toxsieve.scoring.runtime import Hardware, Logits, token_budget
from toxsieve.settings import Device
from toxsieve.snapshot.manifest import Member
from toxsieve.text.windows import Inputs
from toxsieve_trainer.export.member import restore_network
from toxsieve_trainer.fit.model import choose_device
from toxsieve_trainer.fit.transformer import TransformerNetwork


class TorchRuntime:
    def __init__(self, device: Device) -> None:
        self.hardware: Hardware = "cuda" if choose_device(device).type == "cuda" else "cpu"

    def open(self, member: Member, files: Mapping[str, bytes]) -> "TorchSession":
        return TorchSession(member, files, self.hardware)


class TorchSession:
    def __init__(self, member: Member, files: Mapping[str, bytes], hardware: Hardware) -> None:
        self._hardware = hardware
        self._network = restore_network(member, files).to(hardware).eval()
        # As in the graphs, only transformers give up precision, and only on a GPU.
        if hardware == "cuda" and isinstance(self._network, TransformerNetwork):
            self._network.half().model.set_attn_implementation("sdpa")
        self.token_budget = token_budget(member, hardware)

    @torch.inference_mode()
    def run(self, inputs: Inputs) -> Logits:
        try:
            tensors = {name: torch.from_numpy(a).to(self._hardware) for name, a in inputs.items()}
            logits: Logits = self._network(**tensors).float().cpu().numpy()
        except torch.OutOfMemoryError as error:
            raise MemoryError from error
        return logits

"""Runs one member's network on ONNX Runtime."""

from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from toxsieve.errors import SettingsError
from toxsieve.settings import Device
from toxsieve.snapshot.manifest import Member
from toxsieve.text.windows import Inputs

Logits = NDArray[np.float32]
Hardware = Literal["cpu", "cuda"]

_CUDA = "CUDAExecutionProvider"
_TOKEN_BUDGET = {"cpu": 2_048, "cuda": 65_536}
_NGRAMS_FOR_A_TOKEN = 16
_ERRORS_ONLY = 3


def choose_hardware(device: Device) -> Hardware:
    if device not in get_args(Device):
        raise SettingsError(f"the device must be auto, cpu or cuda, not {device!r}")
    installed = _CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not installed:
        raise SettingsError("the device cuda needs onnxruntime-gpu in place of onnxruntime")
    return "cuda" if installed and device != "cpu" else "cpu"


class Session:
    """Uses one core, on the calling thread. Several threads may call it at once."""

    def __init__(self, member: Member, files: Mapping[str, bytes], hardware: Hardware) -> None:
        graph = files[member.gpu_graph if hardware == "cuda" else member.cpu_graph]
        weights = {name: files[name] for name in member.weights}
        provider = _CUDA if hardware == "cuda" else "CPUExecutionProvider"
        self._session = open_graph(graph, weights, provider)
        # One window at a time keeps neighbours out of the int8 scale, and costs a CPU little.
        alone = member.quantised and hardware == "cpu"
        self.token_budget = 1 if alone else _TOKEN_BUDGET[hardware]
        if member.encoder_kind == "ngrams":
            self.token_budget *= _NGRAMS_FOR_A_TOKEN

    def run(self, inputs: Inputs) -> Logits:
        logits: Logits = self._session.run(None, inputs)[0]
        return logits


def open_graph(
    graph: bytes, weights: Mapping[str, bytes], provider: str
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    options.add_external_initializers_from_files_in_memory(
        list(weights), list(weights.values()), [len(content) for content in weights.values()]
    )
    session = onnxruntime.InferenceSession(graph, options, [provider])
    # ONNX Runtime would carry on with the CPU without a word.
    session.disable_fallback()
    if provider not in session.get_providers():
        raise SettingsError("CUDA did not start: mend the driver, or choose the device cpu")
    return session

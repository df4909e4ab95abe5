"""Runs members on ONNX Runtime."""

import re
from collections.abc import Mapping

import onnxruntime

from toxsieve.errors import SettingsError
from toxsieve.scoring.runtime import Hardware, Logits, token_budget
from toxsieve.settings import Device
from toxsieve.snapshot.manifest import Member
from toxsieve.text.windows import Inputs

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_ERRORS_ONLY = 3
# ONNX Runtime has no type for this fault.
_OUT_OF_MEMORY = re.compile("Failed to allocate memory|out of memory|ALLOC_FAILED|bad_alloc")


class OnnxRuntime:
    def __init__(self, device: Device) -> None:
        installed = _PROVIDERS["cuda"] in onnxruntime.get_available_providers()
        if device == "cuda" and not installed:
            raise SettingsError("the device cuda needs onnxruntime-gpu in place of onnxruntime")
        self.hardware: Hardware = "cuda" if installed and device != "cpu" else "cpu"
        if self.hardware == "cuda":
            onnxruntime.preload_dlls()  # CUDA and cuDNN may have come as Python packages.

    def open(self, member: Member, files: Mapping[str, bytes]) -> "OnnxSession":
        return OnnxSession(member, files, self.hardware)


CPU = OnnxRuntime("cpu")


class OnnxSession:
    """On a CPU it uses one core, on the calling thread."""

    def __init__(self, member: Member, files: Mapping[str, bytes], hardware: Hardware) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        # Every batch has another shape, so a plan for each would only fill memory.
        options.enable_mem_pattern = False
        weights = [files[name] for name in member.weights]
        options.add_external_initializers_from_files_in_memory(
            member.weights, weights, list(map(len, weights))
        )
        graph = files[member.gpu_graph if hardware == "cuda" else member.cpu_graph]
        self._session = onnxruntime.InferenceSession(graph, options, [_PROVIDERS[hardware]])
        # ONNX Runtime would carry on with the CPU without a word.
        self._session.disable_fallback()
        if _PROVIDERS[hardware] not in self._session.get_providers():
            raise SettingsError("CUDA did not start: mend the driver, or choose the device cpu")
        # One window at a time keeps neighbours out of the int8 scale, and costs a CPU little.
        alone = member.quantised and hardware == "cpu"
        self.token_budget = 1 if alone else token_budget(member, hardware)

    def run(self, inputs: Inputs) -> Logits:
        try:
            binding = self._session.io_binding()
            for name, array in inputs.items():
                binding.bind_cpu_input(name, array)
            binding.bind_output("logits")
            self._session.run_with_iobinding(binding)
        except Exception as error:
            if _OUT_OF_MEMORY.search(str(error)):
                raise MemoryError from error
            raise
        logits: Logits = binding.copy_outputs_to_cpu()[0]
        return logits

"""Traces a network into an ONNX graph whose weights are inputs, still to be bound."""

import logging
import warnings

import onnx
import onnxscript.optimizer
import torch
from onnxscript import ir
from torch import nn

from toxsieve.text.windows import Inputs

_OPSET = 20


def trace(network: nn.Module, example: Inputs, dtype: torch.dtype) -> onnx.ModelProto:
    """Leaves the network in `dtype`. The graph's own inputs and output stay fp32."""
    wrapper = _Boundary(network.to(dtype), dtype).eval()
    dynamic = torch.export.Dim.DYNAMIC
    # The exporter's notes are about torch's insides; the check against torch is what counts.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            wrapper,
            tuple(torch.from_numpy(array) for array in example.values()),
            input_names=list(example),
            output_names=["logits"],
            dynamic_shapes=tuple(
                dict.fromkeys(range(min(2, array.ndim)), dynamic) for array in example.values()
            ),
            opset_version=_OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    # As inputs the weights cannot be folded into constants, which would store them twice.
    for name in wrapper.state_dict().keys() & graph.initializers.keys():
        weight = graph.initializers.pop(name)
        weight.const_value = None
        weight.name = name.removeprefix("network.")
        graph.inputs.append(weight)
    graph.inputs[len(example) :] = sorted(graph.inputs[len(example) :], key=lambda v: v.name or "")
    onnxscript.optimizer.optimize(program.model)
    # The nodes' notes hold stack traces, with the paths of the machine that trained.
    ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    proto: onnx.ModelProto = ir.to_proto(program.model)
    del proto.graph.value_info[:]
    return proto


class _Boundary(nn.Module):
    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.network = network
        self.dtype = dtype

    def forward(
        self, ids: torch.Tensor, lengths: torch.Tensor, features: torch.Tensor | None = None
    ) -> torch.Tensor:
        features = None if features is None else features.to(self.dtype)
        logits: torch.Tensor = self.network(ids, lengths, features)
        return logits.float()

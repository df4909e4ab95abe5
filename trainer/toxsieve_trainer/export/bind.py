"""Points a traced graph's weight inputs at the stored tensors.

ONNX Runtime folds the casts and transposes added here when it loads the graph.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import onnx
from onnx import NodeProto, TensorProto, helper

from toxsieve_trainer.export.weights import SCALE, Place, stored_name

_TYPES = {
    "I8": TensorProto.INT8,
    "I64": TensorProto.INT64,
    "F16": TensorProto.FLOAT16,
    "F32": TensorProto.FLOAT,
}
_CONTRIB = "com.microsoft"


def bind(traced: onnx.ModelProto, places: Mapping[str, Place], *, int8_products: bool) -> bytes:
    """The graph's file."""
    model = deepcopy(traced)
    graph = model.graph
    binder = _Binder(
        places,
        {
            i.name: i.type.tensor_type.elem_type
            for i in graph.input
            if stored_name(i.name) in places
        },
    )
    transposed = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose" and binder.is_int8(node.input[0])
    }
    for node in graph.node:
        if int8_products and node.op_type == "MatMul" and node.input[1] in transposed:
            binder.multiply(node, transposed[node.input[1]])
        elif node.op_type == "Gather" and binder.is_int8(node.input[0]):
            binder.gather(node)
        else:
            binder.nodes.append(node)

    nodes = _needed([*binder.restored(), *binder.nodes], graph.output[0].name)
    used = {name for node in nodes for name in node.input}
    stored = [_external(name, place) for name, place in places.items() if _stored(name) in used]
    inputs = [each for each in graph.input if each.name not in binder.types]
    graph.CopyFrom(
        helper.make_graph(nodes, "member", inputs, graph.output, [*graph.initializer, *stored])
    )
    model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
    return bytes(model.SerializeToString())


class _Binder:
    def __init__(self, places: Mapping[str, Place], types: dict[str, int]) -> None:
        self.places = places
        self.types = types
        self.nodes: list[NodeProto] = []

    def is_int8(self, name: str) -> bool:
        return name in self.types and stored_name(name) + SCALE in self.places

    def restored(self) -> list[NodeProto]:
        """Nodes that give each weight whole, in the type that the graph expects."""
        nodes = []
        for name, to in self.types.items():
            if self.is_int8(name):
                nodes += _dequantise(_stored(name), _stored(name, SCALE), name, to)
            else:
                nodes.append(_node("Cast", [_stored(name)], name, to=to))
        return nodes

    def gather(self, node: NodeProto) -> None:
        """Dequantises only the rows that are read, so the table stays small in memory."""
        (table, ids), out = node.input, node.output[0]
        self.nodes += [
            _node("Gather", [_stored(table), ids], f"{out}/rows"),
            _node("Gather", [_stored(table, SCALE), ids], f"{out}/scales"),
            *_dequantise(f"{out}/rows", f"{out}/scales", out, self.types[table]),
        ]

    def multiply(self, node: NodeProto, matrix: str) -> None:
        out = node.output[0]
        operands = [node.input[0], f"{out}/matrix", f"{out}/scales"]
        self.nodes += [
            _node("Transpose", [_stored(matrix)], f"{out}/matrix", perm=[1, 0]),
            _node("Constant", [], f"{out}/flat", value_ints=[-1]),
            _node("Reshape", [_stored(matrix, SCALE), f"{out}/flat"], f"{out}/scales"),
            _node("DynamicQuantizeMatMul", operands, out, domain=_CONTRIB),
        ]


def _dequantise(values: str, scales: str, out: str, to: int) -> list[NodeProto]:
    return [
        _node("Cast", [values], f"{out}/steps", to=TensorProto.FLOAT),
        _node("Mul", [f"{out}/steps", scales], f"{out}/scaled"),
        _node("Cast", [f"{out}/scaled"], out, to=to),
    ]


def _needed(nodes: list[NodeProto], output: str) -> list[NodeProto]:
    wanted, kept = {output}, []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            kept.append(node)
    return kept[::-1]


def _node(operator: str, inputs: list[str], output: str, **attributes: Any) -> NodeProto:
    return helper.make_node(operator, inputs, [output], **attributes)


def _stored(name: str, suffix: str = "") -> str:
    return f"stored/{stored_name(name)}{suffix}"


def _external(name: str, place: Place) -> TensorProto:
    tensor = TensorProto(name=_stored(name), data_type=_TYPES[place.dtype], dims=place.shape)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in (
        ("location", place.file),
        ("offset", place.offset),
        ("length", place.length),
    ):
        tensor.external_data.add(key=key, value=str(value))
    return tensor

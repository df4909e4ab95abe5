"""A network's shape as a snapshot records it, enough to rebuild it around stored weights."""

from typing import Any

import msgspec
from torch import nn

from toxsieve_trainer.fit import networks, transformer


class Shape(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    # More than one where the snapshots of several cycles vote.
    voters: int = 1


class EmbeddedShape(Shape, frozen=True, kw_only=True):
    size: int
    width: int
    frozen: bool
    projection: int | None
    features: int
    spatial_dropout: float
    phrase_share: float = 0.0


class RecurrentShape(EmbeddedShape, frozen=True, kw_only=True, tag="recurrent"):
    lstm: int
    gru: int


class ConvolutionalShape(EmbeddedShape, frozen=True, kw_only=True, tag="convolutional"):
    filters: int
    kernels: list[int]


class LinearShape(Shape, frozen=True, kw_only=True, tag="linear"):
    size: int
    dropout: float


class TransformerShape(Shape, frozen=True, kw_only=True, tag="transformer"):
    config: dict[str, Any]
    columns: list[int] | None


Architecture = RecurrentShape | ConvolutionalShape | LinearShape | TransformerShape


def build(shape: Architecture) -> nn.Module:
    """The network with untrained weights."""
    if shape.voters > 1:
        single = msgspec.structs.replace(shape, voters=1)
        return networks.Committee([build(single) for _ in range(shape.voters)])
    if isinstance(shape, TransformerShape):
        return transformer.rebuild(shape.config, shape.columns)
    if isinstance(shape, LinearShape):
        return networks.Linear(shape.size, shape.dropout)
    vectors = networks.Vectors(
        shape.size, shape.width, frozen=shape.frozen, projection=shape.projection
    )
    inputs = (vectors, shape.features, shape.spatial_dropout, shape.phrase_share)
    if isinstance(shape, RecurrentShape):
        return networks.Recurrent(*inputs, shape.lstm, shape.gru)
    return networks.Convolutional(*inputs, shape.filters, shape.kernels)

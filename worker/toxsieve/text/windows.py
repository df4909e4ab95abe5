"""Cuts texts into overlapping windows, and pads windows into a network's inputs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toxsieve.text.tokens import Encoder, Indices, Tokens, places

Inputs = dict[str, NDArray[Any]]


def plan(lengths: Indices, window: int) -> tuple[Indices, Indices]:
    """How many windows each text needs, and how long they are.

    A text's windows are equally long, so none is a scrap without context, and they overlap by
    an eighth of `window`, so a phrase at a seam is whole in one of them.
    """
    overlap = window // 8
    counts = np.maximum(1, -(-(lengths - overlap) // (window - overlap)))
    return counts, -(-(lengths + (counts - 1) * overlap) // counts)


def cut(tokens: Tokens, window: int, most: int | None = None) -> tuple[Tokens, Indices]:
    """The windows, and the text that each is from. Training may take only `most` of a text."""
    counts, widths = plan(tokens.lengths, window)
    if most is not None:
        counts = np.minimum(counts, most)
    owners = np.repeat(np.arange(len(tokens)), counts)
    slack = (tokens.lengths - widths)[owners]
    offsets = slack * places(counts) // np.maximum(counts - 1, 1)[owners]
    return replace(tokens, starts=tokens.starts[owners] + offsets, lengths=widths[owners]), owners


def batches(lengths: Indices, budget: int) -> Iterator[Indices]:
    """Groups windows of like length, each group within `budget` padded tokens or one window."""
    order = np.argsort(-lengths, kind="stable")
    done = 0
    while done < len(order):
        count = max(1, budget // (int(lengths[order[done]]) + 2))
        yield order[done : done + count]
        done += count


def pad(windows: Tokens, encoder: Encoder, multiple: int = 1) -> Inputs:
    """Adds the encoder's markers, and pads on the right to a `multiple` of tokens."""
    opening, closing = encoder.markers
    # A text may have no tokens at all, and a network needs one step to read.
    lengths = np.maximum(1, windows.lengths + len(opening) + len(closing))
    width = -(-int(lengths.max()) // multiple) * multiple
    steps = np.arange(width) - len(opening)
    inside = (steps >= 0) & (steps < windows.lengths[:, None])
    sources = (windows.starts[:, None] + steps)[inside]

    ids = np.zeros((len(windows), width), np.int64)
    ids[:, : len(opening)] = opening
    ids[inside] = windows.ids[sources]
    for back, marker in enumerate(reversed(closing), start=1):
        ids[np.arange(len(windows)), lengths - back] = marker
    inputs: Inputs = {"ids": ids, "lengths": lengths}
    if feature_count := windows.features.shape[1]:
        inputs["features"] = np.zeros((*ids.shape, feature_count), np.float32)
        inputs["features"][inside] = windows.features[sources]
    return inputs

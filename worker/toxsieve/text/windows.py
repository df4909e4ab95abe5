"""Cuts texts into overlapping windows, and pads windows into a network's inputs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toxsieve.text.tokens import Encoder, Indices, Tokens, places

Inputs = dict[str, NDArray[Any]]

# As a share of the budget. More padding than this costs more than another call would.
_MOST_PADDING = 0.08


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
    if tokens.lengths.max(initial=0) <= window:
        return tokens, np.arange(len(tokens))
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
    start = width = padding = 0
    for place, length in enumerate(lengths[order].tolist()):
        padding += width - length
        is_full = (place - start + 1) * (width + 2) > budget or padding > _MOST_PADDING * budget
        if place and is_full:
            yield order[start:place]
        if is_full or not place:
            start, width, padding = place, length, 0
    if len(order):
        yield order[start:]


def pad(windows: Tokens, encoder: Encoder, multiple: int = 1) -> Inputs:
    """Adds the encoder's markers, and pads on the right to a `multiple` of tokens."""
    opening, closing = encoder.markers
    # A text may have no tokens at all, and a network needs one step to read.
    lengths = np.maximum(1, windows.lengths + len(opening) + len(closing))
    width = -(-int(lengths.max()) // multiple) * multiple
    ids = np.zeros((len(windows), width), np.int64)
    features = np.zeros((*ids.shape, windows.features.shape[1]), np.float32)
    first = len(opening)
    spans = zip(windows.starts.tolist(), windows.lengths.tolist(), strict=True)
    for row, (start, length) in enumerate(spans):
        ids[row, first : first + length] = windows.ids[start : start + length]
        if features.size:
            features[row, first : first + length] = windows.features[start : start + length]
    ids[:, :first] = opening
    for back, marker in enumerate(reversed(closing), start=1):
        ids[np.arange(len(windows)), lengths - back] = marker
    return {"ids": ids, "lengths": lengths} | ({"features": features} if features.size else {})

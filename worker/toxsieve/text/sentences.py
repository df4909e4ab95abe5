"""Finds the sentences of a comment, prepared or as it was written."""

import re

MOST_SENTENCES = 200

# A stop after a lone letter or a title is an initial, or a word spelled out, and ends nothing.
_GAP = re.compile(
    r"(?=[.!?…。！？\n<])(?:"  # Only for speed.
    r"(?:(?<!\b[^\W\d])|(?<=\w['’]\w))(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<![.!?…])"
    r"[.!?…]++[\"'”’)]*+(?P<space>\s+)"
    r"|[。！？](?P<none>\s*)|(?P<lines>(?:\n|<br ?/?>|</p>|</li>|</div>)\s*))"
)


def sentences(text: str, most: int = MOST_SENTENCES) -> list[tuple[int, int]]:
    """The start and end of each, in characters. Past `most`, neighbours share a span."""
    gaps = [gap.span(gap.lastgroup or 0) for gap in _GAP.finditer(text)]
    gaps = gaps[:: -(-(len(gaps) + 1) // most)][: most - 1]
    edges = [0, *(edge for gap in gaps for edge in gap), len(text)]
    spans = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if written := text[start:end].strip():
            start = text.index(written[0], start)
            spans.append((start, start + len(written)))
    return spans or [(0, len(text))]

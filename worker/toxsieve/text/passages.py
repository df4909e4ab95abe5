"""Cuts a prepared text into overlapping passages, between words."""

_OVERLAP = 80


def passages(text: str, length: int) -> list[tuple[int, int]]:
    """The start and end of each. None is much longer than `length` characters."""
    spans, start = [], 0
    while start + length < len(text):
        end = _space_before(text, start + length)
        spans.append((start, end))
        start = _space_before(text, end - _OVERLAP)
    return [*spans, (start, len(text))]


def _space_before(text: str, place: int) -> int:
    space = text.rfind(" ", place - _OVERLAP, place)
    return place if space < 0 else space

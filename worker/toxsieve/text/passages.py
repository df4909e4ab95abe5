"""Cuts a prepared text into pieces short enough to be judged alone."""

from toxsieve.text.sentences import sentences

# In characters.
_LONGEST_SENTENCE = 200
_PASSAGE, _OVERLAP, _LONGEST_WORD = 100, 30, 15
_MOST_SENTENCES = 5_000


def pieces(text: str) -> list[str]:
    """Its different sentences. A long one, as in text with no stops, is cut into passages."""
    found = []
    for start, end in sentences(text, _MOST_SENTENCES):
        sentence = text[start:end]
        spans = passages(sentence) if len(sentence) > _LONGEST_SENTENCE else [(0, len(sentence))]
        found += [sentence[start:end] for start, end in spans]
    return list(dict.fromkeys(found))


def passages(text: str) -> list[tuple[int, int]]:
    """The start and end of each. They overlap, and are cut between words."""
    spans, start = [], 0
    while start + _PASSAGE < len(text):
        end = _space_before(text, start + _PASSAGE)
        spans.append((start, end))
        start = _space_before(text, end - _OVERLAP)
    return [*spans, (start, len(text))]


def _space_before(text: str, place: int) -> int:
    space = text.rfind(" ", place - _LONGEST_WORD, place)
    return place if space < 0 else space

"""A snapshot's members, each giving raw logits for whole texts."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from toxsieve.records import LABELS
from toxsieve.scoring.runtime import Logits, Runtime, run_within_memory
from toxsieve.snapshot.manifest import EncoderKind, Member
from toxsieve.text import windows
from toxsieve.text.ngrams import NgramEncoder
from toxsieve.text.passages import passages
from toxsieve.text.subwords import SubwordEncoder
from toxsieve.text.tokens import Encoder, Tokens
from toxsieve.text.word_encoder import WordEncoder

ENCODERS: dict[EncoderKind, type[SubwordEncoder | WordEncoder | NgramEncoder]] = {
    "subwords": SubwordEncoder,
    "words": WordEncoder,
    "ngrams": NgramEncoder,
}
# Of a longer text, later stages read only the passages that the first stage most suspects.
_PASSAGE = 400
_SUSPECTS = 3
# The worst of many harmless windows scores higher than one does. In logits, for each doubling.
_LENGTH_ALLOWANCE = 0.25


class Members:
    def __init__(
        self,
        members: Mapping[str, Member],
        files: Mapping[str, bytes],
        runtime: Runtime,
        first: Sequence[str],
    ) -> None:
        self.first = list(first)
        self.later = [name for name in members if name not in first]
        self._members = members
        self._sessions = {name: runtime.open(each, files) for name, each in members.items()}
        by_encoder = {member.encoder: member for member in members.values()}
        self._encoders = {file: load_encoder(each, files) for file, each in by_encoder.items()}

    def logits(self, names: Sequence[str], texts: Sequence[str]) -> dict[str, Logits]:
        """Logits for prepared texts, a column for each of LABELS, by one stage's members."""
        if names == self.later:
            texts = [self._suspect_part(text) for text in texts]
        needed = {self._members[name].encoder for name in names}
        tokens = {file: self._encoders[file].encode(texts) for file in needed}
        logits = {}
        for name in names:
            member, session = self._members[name], self._sessions[name]
            logits[name] = read_whole(
                partial(run_within_memory, session),
                tokens[member.encoder],
                self._encoders[member.encoder],
                window=member.window,
                budget=session.token_budget,
            )
        return logits

    def every_logit(self, texts: Sequence[str]) -> dict[str, Logits]:
        return self.logits(self.first, texts) | (
            self.logits(self.later, texts) if self.later else {}
        )

    def _suspect_part(self, text: str) -> str:
        if len(text) <= _PASSAGE * _SUSPECTS:
            return text
        spans = passages(text, _PASSAGE)
        found = self.logits(self.first, [text[start:end] for start, end in spans])
        worst = np.argsort(-sum(each[:, 0] for each in found.values()), kind="stable")[:_SUSPECTS]
        parts, read = [], 0
        for start, end in (spans[place] for place in np.sort(worst)):
            parts.append(text[max(start, read) : end])
            read = end
        return "".join(parts)


def load_encoder(member: Member, files: Mapping[str, bytes]) -> Encoder:
    return ENCODERS[member.encoder_kind](files[member.encoder])


def read_whole(
    network: Callable[[windows.Inputs], Logits],
    tokens: Tokens,
    encoder: Encoder,
    *,
    window: int,
    budget: int,
) -> Logits:
    """A text is as toxic as its worst window, less an allowance for their number."""
    pieces, owners = windows.cut(tokens, window)
    logits = np.full((len(tokens), len(LABELS)), -np.inf, np.float32)
    for batch in windows.batches(pieces.lengths, budget):
        found = network(windows.pad(pieces.select(batch), encoder))
        np.maximum.at(logits, owners[batch], found[:, : len(LABELS)])
    if len(pieces) > len(tokens):
        logits -= _LENGTH_ALLOWANCE * np.log2(np.bincount(owners, minlength=len(tokens)))[:, None]
    return logits

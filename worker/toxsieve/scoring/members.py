"""A snapshot's members, each giving raw logits for whole texts."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from toxsieve.records import LABELS
from toxsieve.scoring.runtime import Logits, Runtime, run_within_memory
from toxsieve.snapshot.manifest import EncoderKind, Member
from toxsieve.text import windows
from toxsieve.text.ngrams import NgramEncoder
from toxsieve.text.subwords import SubwordEncoder
from toxsieve.text.tokens import Encoder, Indices, Tokens
from toxsieve.text.word_encoder import WordEncoder

ENCODERS: dict[EncoderKind, type[SubwordEncoder | WordEncoder | NgramEncoder]] = {
    "subwords": SubwordEncoder,
    "words": WordEncoder,
    "ngrams": NgramEncoder,
}
_ALLOWANCE_FOR_A_DOUBLING = 0.25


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
        """Logits for prepared texts, a column for each of LABELS, by each named member."""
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
    logits = np.empty((len(pieces), len(LABELS)), np.float32)
    for batch in windows.batches(pieces.lengths, budget):
        logits[batch] = network(windows.pad(pieces.select(batch), encoder))[:, : len(LABELS)]
    if len(pieces) > len(tokens):
        counts = np.bincount(owners)
        logits = np.maximum.reduceat(logits, counts.cumsum() - counts)
        logits -= length_allowance(counts)[:, None]
    return logits


def length_allowance(parts: int | Indices) -> Any:
    """In logits. The worst of many harmless parts scores higher than one does."""
    return _ALLOWANCE_FOR_A_DOUBLING * np.log2(parts)

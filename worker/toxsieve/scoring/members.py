"""A snapshot's members, each giving raw logits for whole texts."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from toxsieve.records import LABELS
from toxsieve.scoring.runtime import Hardware, Logits, Session
from toxsieve.snapshot.manifest import EncoderKind, Member
from toxsieve.text import windows
from toxsieve.text.ngrams import NgramEncoder
from toxsieve.text.subwords import SubwordEncoder
from toxsieve.text.tokens import Encoder, Tokens
from toxsieve.text.word_encoder import WordEncoder

ENCODERS: dict[EncoderKind, type[SubwordEncoder | WordEncoder | NgramEncoder]] = {
    "subwords": SubwordEncoder,
    "words": WordEncoder,
    "ngrams": NgramEncoder,
}


class Members:
    def __init__(
        self, members: Mapping[str, Member], files: Mapping[str, bytes], hardware: Hardware
    ) -> None:
        self._members = members
        self._sessions = {name: Session(each, files, hardware) for name, each in members.items()}
        by_encoder = {member.encoder: member for member in members.values()}
        self._encoders = {file: load_encoder(each, files) for file, each in by_encoder.items()}

    def logits(self, names: Sequence[str], texts: Sequence[str]) -> dict[str, Logits]:
        """Each named member's logits for prepared texts, a column for each of LABELS."""
        needed = {self._members[name].encoder for name in names}
        tokens = {file: self._encoders[file].encode(texts) for file in needed}
        logits = {}
        for name in names:
            member, session = self._members[name], self._sessions[name]
            logits[name] = read_whole(
                session.run,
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
    """A text is as toxic as its worst window."""
    pieces, owners = windows.cut(tokens, window)
    logits = np.full((len(tokens), len(LABELS)), -np.inf, np.float32)
    for batch in windows.batches(pieces.lengths, budget):
        found = network(windows.pad(pieces.select(batch), encoder))
        np.maximum.at(logits, owners[batch], found[:, : len(LABELS)])
    return logits

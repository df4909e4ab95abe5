"""A Hugging Face tokeniser as an encoder."""

from array import array
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import regex
from anyascii import anyascii
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from toxsieve.text.memo import by_word
from toxsieve.text.tokens import Tokens

_ID = np.dtype(np.int32)
_PICTOGRAPH = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]")


class SubwordEncoder:
    def __init__(self, definition: bytes) -> None:
        self._tokenizer = Tokenizer.from_buffer(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A comment that says "[SEP]" is text, not a marker.
        self._tokenizer.encode_special_tokens = True
        self.size: int = self._tokenizer.get_vocab_size()
        marked = self._tokenizer.encode("a")
        inside = [place for place, text in enumerate(marked.sequence_ids) if text is not None]
        self.markers = (marked.ids[: inside[0]], marked.ids[inside[-1] + 1 :])
        self._ids_of = by_word(partial(_packed_ids, self._tokenizer))
        # BERT's tokenisers read each word apart, so a word's ids can be remembered.
        by_words = isinstance(self._tokenizer.pre_tokenizer, BertPreTokenizer)
        self._split: Callable[[str], list[str]] = str.split if by_words else lambda text: [text]

    def encode(self, texts: Sequence[str]) -> Tokens:
        packed = [b"".join(map(self._ids_of, self._split(text))) for text in texts]
        lengths = np.fromiter(map(len, packed), np.int64, len(packed)) // _ID.itemsize
        return Tokens.from_flat(np.frombuffer(b"".join(packed), _ID), lengths)

    def vocabulary(self) -> dict[str, int]:
        return dict(self._tokenizer.get_vocab())

    def to_json(self) -> bytes:
        return str(self._tokenizer.to_str()).encode()


def _packed_ids(tokenizer: Tokenizer, text: str) -> bytes:
    named = text if text.isascii() else _PICTOGRAPH.sub(_name, text)
    return array(_ID.char, tokenizer.encode(named, add_special_tokens=False).ids).tobytes()


def _name(pictograph: regex.Match[str]) -> str:
    # BERT's vocabulary has no emoji, and one would make the word it touches unknown too.
    return f" {anyascii(pictograph[0]).strip(':').replace('_', ' ')} "

"""A Hugging Face tokeniser as an encoder."""

from collections.abc import Sequence

import regex
from anyascii import anyascii
from tokenizers import Tokenizer

from toxsieve.text.tokens import Tokens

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

    def encode(self, texts: Sequence[str]) -> Tokens:
        named = [text if text.isascii() else _PICTOGRAPH.sub(_name, text) for text in texts]
        encodings = self._tokenizer.encode_batch_fast(named, add_special_tokens=False)
        return Tokens.from_lists([encoding.ids for encoding in encodings])

    def vocabulary(self) -> dict[str, int]:
        return dict(self._tokenizer.get_vocab())

    def to_json(self) -> bytes:
        return str(self._tokenizer.to_str()).encode()


def _name(pictograph: regex.Match[str]) -> str:
    # BERT's vocabulary has no emoji, and one would make the word it touches unknown too.
    return f" {anyascii(pictograph[0]).strip(':').replace('_', ' ')} "

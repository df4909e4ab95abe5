"""Hugging Face encoders as members."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from toxsieve.errors import SettingsError
from toxsieve.text.subwords import SubwordEncoder
from toxsieve_trainer.fit.networks import HEADS, real_tokens


class TransformerNetwork(nn.Module):
    """With `columns`, the model has its own head, and head `i` is its output `columns[i]`."""

    def __init__(self, model: Any, columns: list[int] | None) -> None:
        super().__init__()
        self.model = model
        self.columns = columns
        # On windows this short the fused kernel gains nothing, and on a CPU it trains slower.
        model.set_attn_implementation("eager")
        if columns is None:
            self.heads = nn.Linear(model.config.hidden_size, HEADS)
            if getattr(model, "pooler", None) is not None:
                model.pooler = None  # Never read, so not worth storing.

    def forward(self, ids: Tensor, lengths: Tensor, features: Tensor | None = None) -> Tensor:
        real = real_tokens(ids, lengths)
        output = self.model(input_ids=ids, attention_mask=real.long())
        if self.columns is None:
            states = output.last_hidden_state.float() * real.unsqueeze(-1)
            mean = states.sum(dim=1) / lengths.unsqueeze(1)
            pooled: Tensor = self.heads(mean.to(self.heads.weight.dtype))
            return pooled
        logits: Tensor = output.logits
        if logits.shape[1] == 2 and self.model.config.problem_type != "multi_label_classification":
            logits = logits - logits.flip(1)  # A softmax over two classes.
        return logits[:, self.columns]


def download(name: str, *, own_head: bool, **settings: Any) -> Any:
    kind = AutoModelForSequenceClassification if own_head else AutoModel
    with _loading(name):
        return kind.from_pretrained(name, dtype="float32", **settings)


def download_encoder(name: str) -> SubwordEncoder:
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name)
        if not tokenizer.is_fast:
            raise ValueError("it has no fast tokeniser, which serving needs")
        # transformers makes one up for a folder that has none, and it knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("its tokeniser's files are missing")
        return SubwordEncoder(tokenizer.backend_tokenizer.to_str().encode())


def describe(model: Any) -> dict[str, Any]:
    """The model's configuration, without the folder that it was read from."""
    config: dict[str, Any] = model.config.to_dict()
    return {key: value for key, value in config.items() if not key.startswith("_")}


def rebuild(config: dict[str, Any], columns: list[int] | None) -> TransformerNetwork:
    kind: Any = AutoModel if columns is None else AutoModelForSequenceClassification
    return TransformerNetwork(kind.from_config(AutoConfig.for_model(**config)), columns)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    # Its report on the heads that we replace would read as a fault.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (ImportError, OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise SettingsError(f"cannot load the model {name}: {cause}") from None

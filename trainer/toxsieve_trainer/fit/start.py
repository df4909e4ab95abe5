"""Each kind of member as it stands before training."""

from collections.abc import Callable
from typing import Any

import msgspec
import torch
from torch import nn

from toxsieve.errors import SettingsError
from toxsieve.records import LABELS, TOXICITY
from toxsieve.text.ngrams import Hashing, NgramEncoder
from toxsieve.text.tokens import Encoder
from toxsieve.text.word_encoder import WordEncoder
from toxsieve_trainer import recipe
from toxsieve_trainer.data.examples import Floats
from toxsieve_trainer.data.layout import JIGSAW_2018_NAMES
from toxsieve_trainer.fit import transformer
from toxsieve_trainer.fit.architecture import (
    Architecture,
    ConvolutionalShape,
    LinearShape,
    RecurrentShape,
    TransformerShape,
    build,
)
from toxsieve_trainer.fit.model import Model
from toxsieve_trainer.fit.networks import HEADS, Pooled


def start_embedded(
    member: recipe.Recurrent | recipe.Convolutional,
    word_vectors: Callable[[], tuple[WordEncoder, Floats]],
) -> Model:
    encoder, table = _subwords(member.subwords_from) if member.subwords_from else word_vectors()
    inputs: dict[str, Any] = {
        "size": table.shape[0],
        "width": table.shape[1],
        "frozen": True,
        "projection": member.width,
        "features": len(encoder.vocabulary.features) if isinstance(encoder, WordEncoder) else 0,
        "spatial_dropout": member.spatial_dropout,
        "phrase_share": member.phrase_share,
    }
    shape: Architecture
    if isinstance(member, recipe.Recurrent):
        shape = RecurrentShape(lstm=member.lstm, gru=member.gru, **inputs)
    else:
        shape = ConvolutionalShape(filters=member.filters, kernels=member.kernels, **inputs)
    network = build(shape)
    assert isinstance(network, Pooled)
    network.vectors.frozen = torch.from_numpy(table)
    return Model(network, shape, encoder, member.window)


def start_ngrams(member: recipe.Ngrams) -> Model:
    encoder = NgramEncoder(msgspec.json.encode(Hashing(member.bits)))
    shape = LinearShape(size=encoder.size, dropout=member.dropout)
    return Model(build(shape), shape, encoder, member.window, [TOXICITY])


def start_transformer(member: recipe.Transformer) -> Model:
    if member.head == "pooled":
        model, columns = transformer.download(member.model, own_head=False), None
    else:
        columns = list(range(HEADS))
        model = transformer.download(
            member.model, own_head=True, num_labels=HEADS, ignore_mismatched_sizes=True
        )
    for module in model.modules():
        if isinstance(module, nn.Dropout) and member.dropout is not None:
            module.p = member.dropout
    return _around(model, member, columns, list(LABELS))


def start_classifier(member: recipe.Classifier) -> Model:
    model = transformer.download(member.model, own_head=True)
    outputs = {name.casefold(): int(column) for column, name in model.config.id2label.items()}
    other_names = JIGSAW_2018_NAMES | {TOXICITY: "toxic"}
    found = {
        label: outputs[name]
        for label in LABELS
        for name in (other_names.get(label), label)
        if name in outputs
    }
    if TOXICITY not in found:
        raise SettingsError(
            f"the classifier {member.model} has no output named toxic or toxicity; "
            f"it has {', '.join(outputs)}"
        )
    columns = [found.get(label, found[TOXICITY]) for label in (*LABELS, TOXICITY)]
    return _around(model, member, columns, list(found))


def _around(
    model: Any,
    member: recipe.Transformer | recipe.Classifier,
    columns: list[int] | None,
    labels: list[str],
) -> Model:
    # Two positions go to the markers, and RoBERTa's start two late.
    longest = getattr(model.config, "max_position_embeddings", 10**9) - 4
    if member.window > longest:
        raise SettingsError(f"{member.model} reads windows of up to {longest} tokens")
    return Model(
        transformer.TransformerNetwork(model, columns),
        TransformerShape(config=transformer.describe(model), columns=columns),
        transformer.download_encoder(member.model),
        member.window,
        labels,
    )


def _subwords(names: list[str]) -> tuple[Encoder, Floats]:
    """The models' input tables side by side, each on the same scale."""
    encoders = [transformer.download_encoder(name) for name in names]
    if any(encoder.vocabulary() != encoders[0].vocabulary() for encoder in encoders):
        raise SettingsError(f"subwords_from needs one vocabulary, but {', '.join(names)} differ")
    models = (transformer.download(name, own_head=False) for name in names)
    tables = [model.get_input_embeddings().weight.detach()[: encoders[0].size] for model in models]
    centred = [table - table.mean(dim=0) for table in tables]
    return encoders[0], torch.cat([table / table.std() for table in centred], dim=1).numpy()

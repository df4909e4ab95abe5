"""The small networks: recurrent and convolutional over fixed vectors, and linear."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from toxsieve.records import LABELS

# One output for each label, and one for the soft toxicity score, which only training uses.
HEADS = len(LABELS) + 1
# In n-grams: about five words.
_PHRASE = 64
_WHOLE_SHARE = 0.3


class Vectors(nn.Module):
    """A table of vectors, with the tokens' features appended.

    A `frozen` table is a buffer. With a `projection` it is learned through that alone, so that
    words which training never meets move along with their neighbours.
    """

    frozen: Tensor

    def __init__(self, size: int, width: int, *, frozen: bool, projection: int | None) -> None:
        super().__init__()
        self.table = None if frozen else nn.Parameter(torch.zeros(size, width))
        self.register_buffer("frozen", torch.zeros(size, width) if frozen else None)
        self.projection = nn.Linear(width, projection, bias=False) if projection else None
        self.width = projection or width

    def forward(self, ids: Tensor, features: Tensor | None) -> Tensor:
        table = self.frozen if self.table is None else self.table
        if self.projection is not None:
            present, ids = ids.unique(return_inverse=True)
            table = self.projection(table[present]).float()
        vectors = nn.functional.embedding(ids, table)
        return vectors if features is None else torch.cat([vectors, features], dim=-1)

    @torch.no_grad()
    def fold(self) -> None:
        """Multiplies the projection into the table, which leaves a small and trainable one."""
        if self.projection is not None:
            self.table = nn.Parameter(self.projection(self.frozen))
            self.projection = None
            self.register_buffer("frozen", None)


class Pooled(nn.Module):
    """Vectors, spatial dropout, layers, the maximum of each layer's outputs, and the heads.

    A `phrase_share` of each logit comes instead from the worst place in the text, which harmless
    text around it cannot water down.
    """

    def __init__(
        self, vectors: Vectors, pooled_width: int, spatial_dropout: float, phrase_share: float
    ) -> None:
        super().__init__()
        self.vectors = vectors
        self.spatial_dropout = spatial_dropout
        self.phrase_share = phrase_share
        self.heads = nn.Linear(pooled_width, HEADS)
        self.phrase_heads = nn.Linear(pooled_width, HEADS) if phrase_share else None

    def layers(self, inputs: Tensor, lengths: Tensor, real: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def forward(self, ids: Tensor, lengths: Tensor, features: Tensor | None = None) -> Tensor:
        inputs = self.vectors(ids, features)
        if self.training:
            channels = inputs.new_ones(len(inputs), 1, inputs.shape[-1])
            inputs = inputs * nn.functional.dropout(channels, self.spatial_dropout)
        real = real_tokens(ids, lengths).unsqueeze(-1)
        outputs = torch.cat(self.layers(inputs, lengths, real), dim=-1)
        # Every layer's outputs are at least -1, so padding never wins.
        padding = 1e4 * (~real).to(outputs.dtype)
        logits: Tensor = self.heads((outputs - padding).amax(dim=1))
        if self.phrase_heads is None:
            return logits
        # A soft maximum, so that every place learns and a second insult counts for something.
        worst = (2 * (self.phrase_heads(outputs) - padding).float()).logsumexp(dim=1) / 2
        return torch.lerp(logits.float(), worst, self.phrase_share)


class Recurrent(Pooled):
    def __init__(
        self,
        vectors: Vectors,
        features: int,
        spatial_dropout: float,
        phrase_share: float,
        lstm: int,
        gru: int,
    ) -> None:
        super().__init__(vectors, 2 * (lstm + gru), spatial_dropout, phrase_share)
        self.lstm = Bidirectional(nn.LSTM, vectors.width + features, lstm)
        self.gru = Bidirectional(nn.GRU, 2 * lstm, gru)

    def layers(self, inputs: Tensor, lengths: Tensor, real: Tensor) -> list[Tensor]:
        first = self.lstm(inputs, lengths)
        return [first, self.gru(first, lengths)]


class Convolutional(Pooled):
    def __init__(
        self,
        vectors: Vectors,
        features: int,
        spatial_dropout: float,
        phrase_share: float,
        filters: int,
        kernels: Sequence[int],
    ) -> None:
        super().__init__(vectors, filters * len(kernels), spatial_dropout, phrase_share)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(vectors.width + features, filters, kernel, padding=kernel // 2)
            for kernel in kernels
        )

    def layers(self, inputs: Tensor, lengths: Tensor, real: Tensor) -> list[Tensor]:
        # Zeroed padding looks like the edge of the batch, so neighbours change nothing.
        channels = (inputs * real).transpose(1, 2)
        return [
            convolution(channels)[:, :, : inputs.shape[1]].relu().transpose(1, 2)
            for convolution in self.convolutions
        ]


class Linear(nn.Module):
    """A weight for each id, summed over the whole text and over its worst phrase.

    The whole alone would let kind words cancel an insult.
    """

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(size))
        self.bias = nn.Parameter(torch.zeros(1))
        self.dropout = nn.Dropout(dropout)

    def forward(self, ids: Tensor, lengths: Tensor, features: Tensor | None = None) -> Tensor:
        weights = self.dropout(self.weights.index_select(0, ids.flatten()).view_as(ids))
        weights = weights * real_tokens(ids, lengths)
        # The constant keeps a text of a word or two from extreme scores.
        whole = weights.sum(dim=1, keepdim=True) * (lengths.unsqueeze(1) + 20.0).rsqrt()
        padded = nn.functional.pad(weights.float(), (_PHRASE, _PHRASE)).unsqueeze(1)
        phrases = nn.functional.avg_pool1d(padded, _PHRASE, _PHRASE // 4) * _PHRASE**0.5
        logit = _WHOLE_SHARE * whole + (1 - _WHOLE_SHARE) * phrases.amax(dim=2) + self.bias
        return torch.cat([logit, torch.zeros_like(logit).expand(-1, HEADS - 2), logit], dim=1)


class Bidirectional(nn.Module):
    """A recurrent layer whose backward pass starts at each row's last token, not in its padding.

    Two one-way layers over reversed rows do that far faster on a CPU than packed sequences.
    """

    def __init__(self, layer: type[nn.LSTM] | type[nn.GRU], inputs: int, size: int) -> None:
        super().__init__()
        self.ahead = layer(inputs, size, batch_first=True)
        self.back = layer(inputs, size, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return self._as_onnx(inputs, lengths)
        rows, steps = inputs.shape[:2]
        starts = torch.arange(rows, device=inputs.device).unsqueeze(1) * steps
        places = (lengths.unsqueeze(1) - 1 - torch.arange(steps, device=inputs.device)) % steps

        def reverse(tensor: Tensor) -> Tensor:
            return tensor.flatten(0, 1).index_select(0, (starts + places).flatten()).view_as(tensor)

        return torch.cat([self.ahead(inputs)[0], reverse(self.back(reverse(inputs))[0])], dim=-1)

    def _as_onnx(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """ONNX's own operator, which knows each row's length and orders the gates differently."""
        size = self.ahead.hidden_size
        is_lstm = isinstance(self.ahead, nn.LSTM)

        def both_ways(name: str) -> Tensor:
            weights = torch.stack([getattr(self.ahead, name), getattr(self.back, name)])
            gates = (0, 3, 1, 2) if is_lstm else (1, 0, 2)
            return torch.cat([weights[:, g * size : (g + 1) * size] for g in gates], dim=1)

        biases = torch.cat([both_ways("bias_ih_l0"), both_ways("bias_hh_l0")], dim=1)
        weights = (both_ways("weight_ih_l0"), both_ways("weight_hh_l0"), biases)
        attributes: dict[str, int | str] = {"direction": "bidirectional", "hidden_size": size}
        outputs = torch.onnx.ops.symbolic(
            "LSTM" if is_lstm else "GRU",
            (inputs.transpose(0, 1), *weights, lengths.int()),
            attributes if is_lstm else attributes | {"linear_before_reset": 1},  # type: ignore[arg-type]
            dtype=inputs.dtype,
            shape=(inputs.shape[1], 2, inputs.shape[0], size),
        )
        return outputs.permute(2, 0, 1, 3).flatten(2)


class Committee(nn.Module):
    """Averages the logits of one network's snapshots."""

    def __init__(self, voters: Sequence[nn.Module]) -> None:
        super().__init__()
        self.voters = nn.ModuleList(voters)

    def forward(self, ids: Tensor, lengths: Tensor, features: Tensor | None = None) -> Tensor:
        return torch.stack([voter(ids, lengths, features) for voter in self.voters]).mean(dim=0)


def real_tokens(ids: Tensor, lengths: Tensor) -> Tensor:
    return torch.arange(ids.shape[1], device=ids.device) < lengths.unsqueeze(1)

"""A member in its trainable form: a network in torch, with the encoder that feeds it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from toxsieve.errors import SettingsError
from toxsieve.records import LABELS
from toxsieve.scoring.members import read_whole
from toxsieve.scoring.runtime import Logits
from toxsieve.settings import Device
from toxsieve.text.tokens import Encoder, Tokens
from toxsieve.text.windows import Inputs
from toxsieve_trainer.fit.architecture import Architecture

_ENCODE_ROWS = 2_000
_PREDICT_ROWS = 4_000
_PREDICT_TOKENS = {"cpu": 2_048, "cuda": 32_768}


@dataclass(frozen=True)
class Model:
    network: nn.Module
    architecture: Architecture
    encoder: Encoder
    window: int
    # The labels that its outputs can stand for; a classifier used as it is may lack some.
    labels: Sequence[str] = LABELS
    # Whether its weights began as a snapshot's, already rounded.
    restored: bool = False

    def encode(self, texts: Sequence[str]) -> Tokens:
        starts = range(0, len(texts), _ENCODE_ROWS)
        progress = tqdm(starts, "tokenising", unit=" chunks", delay=3, mininterval=2)
        return Tokens.join([self.encoder.encode(texts[s : s + _ENCODE_ROWS]) for s in progress])

    def forward(self, inputs: Inputs, device: torch.device, *, mixed: bool = True) -> Tensor:
        tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
        half = half_precision(device) if mixed else None
        with torch.autocast(device.type, half, enabled=half is not None):
            logits: Tensor = self.network(**tensors)
        return logits.float()

    @torch.no_grad()
    def predict(self, texts: Sequence[str], device: torch.device, *, mixed: bool = True) -> Logits:
        """Its logits for whole texts, with NaN for the labels that it lacks."""
        self.network.to(device).eval()
        logits = np.empty((len(texts), len(LABELS)), np.float32)
        with tqdm(total=len(texts), desc="predicting", unit=" rows", delay=3, mininterval=5) as bar:
            for start in range(0, len(texts), _PREDICT_ROWS):
                chunk = texts[start : start + _PREDICT_ROWS]
                logits[start : start + len(chunk)] = read_whole(
                    lambda inputs: self.forward(inputs, device, mixed=mixed).cpu().numpy(),
                    self.encoder.encode(chunk),
                    self.encoder,
                    window=self.window,
                    budget=_PREDICT_TOKENS[device.type],
                )
                bar.update(len(chunk))
        self.network.cpu()
        logits[:, [label not in self.labels for label in LABELS]] = np.nan
        return logits


def choose_device(device: Device) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise SettingsError("the device cuda was asked for, but torch finds no GPU")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def half_precision(device: torch.device) -> torch.dtype | None:
    """The type for mixed precision, where the hardware makes it faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None

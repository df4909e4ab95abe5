"""Teachers' logits, kept on disk by the hash of each text, because they take hours."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from toxsieve.records import LABELS
from toxsieve.scoring.runtime import Logits
from toxsieve_trainer.data.examples import hashes
from toxsieve_trainer.fit.checkpoint import Checkpoint
from toxsieve_trainer.fit.model import Model

_SAVED_TOGETHER = 10_000


def opinion(
    teacher: Model, texts: NDArray[np.object_], saved: Checkpoint, device: torch.device
) -> Logits:
    """Scores only the texts that `saved` lacks."""
    empty = (torch.empty(0, dtype=torch.int64), torch.empty(0, len(LABELS)))
    known, logits = (tensor.numpy() for tensor in saved.load() or empty)
    wanted = hashes(texts).view(np.int64)
    _, firsts = np.unique(wanted, return_index=True)
    missing = firsts[~np.isin(wanted[firsts], known)]
    for start in tqdm(range(0, len(missing), _SAVED_TOGETHER), "teaching", unit=" parts", delay=3):
        rows = missing[start : start + _SAVED_TOGETHER]
        known = np.concatenate([known, wanted[rows]])
        logits = np.concatenate([logits, teacher.predict(texts[rows].tolist(), device)])
        saved.save((torch.from_numpy(known), torch.from_numpy(logits)))
    order = np.argsort(known)
    found: Logits = logits[order[np.searchsorted(known, wanted, sorter=order)]]
    return found


def pooled(opinions: Logits, weights: Sequence[float]) -> Logits:
    """Along the first axis, the weighted mean of those that are not NaN."""
    mean = np.ma.average(np.ma.masked_invalid(opinions), axis=0, weights=weights)
    logits: Logits = np.ma.filled(mean, np.nan).astype(np.float32)
    return logits

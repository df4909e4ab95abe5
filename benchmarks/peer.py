"""The peer: Detoxify's model in torch, as a user would run it on a CPU, with no Kafka."""

import time
from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

MODEL = "unitary/toxic-bert"
BATCH_SIZE = 8


def peer_rate(texts: Sequence[str], threads: int) -> float:
    """Comments a second in fp32, tokenising included, in length-sorted batches."""
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(MODEL, dtype=torch.float32).eval()

    @torch.inference_mode()
    def score(texts: Sequence[str]) -> None:
        encoded = sorted(tokenizer(list(texts), truncation=True)["input_ids"], key=len)
        for start in range(0, len(encoded), BATCH_SIZE):
            batch = {"input_ids": encoded[start : start + BATCH_SIZE]}
            model(**tokenizer.pad(batch, return_tensors="pt")).logits.sigmoid()

    score(texts[:BATCH_SIZE])  # Warms up.
    started = time.perf_counter()
    score(texts)
    return len(texts) / (time.perf_counter() - started)

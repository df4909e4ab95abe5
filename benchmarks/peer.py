"""The peers, as a user would run them on a CPU, with no Kafka."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForSequenceClassification, AutoTokenizer

MODEL = "unitary/toxic-bert"
BATCH_SIZE = 8
SMALL_MODEL = "Xenova/all-MiniLM-L6-v2"


def peer_rate(texts: Sequence[str], threads: int) -> float:
    """Detoxify's model: comments a second in fp32 and sorted batches, with tokenising."""
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(MODEL, dtype=torch.float32).eval()

    @torch.inference_mode()
    def score(texts: Sequence[str]) -> None:
        encoded = sorted(tokenizer(list(texts), truncation=True)["input_ids"], key=len)
        for start in range(0, len(encoded), BATCH_SIZE):
            batch = {"input_ids": encoded[start : start + BATCH_SIZE]}
            model(**tokenizer.pad(batch, return_tensors="pt")).logits.sigmoid()

    return _rate(score, texts)


def small_peer_rate(texts: Sequence[str], threads: int) -> float:
    """MiniLM-L6 in int8, a comment at a time on each core, with no padding."""
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = hf_hub_download(SMALL_MODEL, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(graph, options)

    def score(texts: Sequence[str]) -> None:
        rows = [dict(tokenizer([text], truncation=True, return_tensors="np")) for text in texts]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda row: session.run(None, row), rows))

    return _rate(score, texts)


def _rate(score, texts: Sequence[str]) -> float:
    score(texts[:BATCH_SIZE])  # Warms up.
    started = time.perf_counter()
    score(texts)
    return len(texts) / (time.perf_counter() - started)

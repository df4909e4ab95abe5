"""Times the full ensemble on a GPU, beside a model of toxic-bert's shape in fp16.

python -m benchmarks.gpu [FILE] [--runtime onnx|torch] [--device cuda|cpu]

It needs no broker and no download: the peer's weights are random, which does not change its speed.
Without FILE, the comments are the demo's, joined into lengths like those of news comments.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import BertConfig, BertForSequenceClassification

from toxsieve import Moderator
from toxsieve.demo.samples import SAMPLES
from toxsieve.snapshot.folder import BUNDLED, read_manifest
from toxsieve.tables import open_table

PEER_BATCH = {"cuda": 256, "cpu": 8}


def rate(work, texts: list[str]) -> float:
    work(texts[:64])
    started = time.perf_counter()
    work(texts)
    return len(texts) / (time.perf_counter() - started)


def peer(device: str):
    encoder = read_manifest(BUNDLED).members["transformer"].encoder
    tokenizer = Tokenizer.from_file(str(BUNDLED / encoder))
    tokenizer.enable_truncation(512)
    model = BertForSequenceClassification(BertConfig(num_labels=6)).eval()
    model.to(device, torch.float16 if device == "cuda" else torch.float32)

    @torch.inference_mode()
    def score(texts: list[str]) -> None:
        rows = sorted((torch.tensor(e.ids) for e in tokenizer.encode_batch_fast(texts)), key=len)
        for start in range(0, len(rows), PEER_BATCH[device]):
            batch = rows[start : start + PEER_BATCH[device]]
            ids = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True).to(device)
            model(input_ids=ids, attention_mask=ids > 0).logits.sigmoid().cpu()

    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--runtime", default="onnx")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--comments", type=int, default=100_000)
    arguments = parser.parse_args()
    chance = random.Random(0)
    texts = [" ".join(chance.choices(SAMPLES, k=chance.randint(1, 9))) for _ in range(5_000)]
    if arguments.file:
        with open_table(arguments.file) as table:
            texts = [row.text for row in table if row.text]
    texts = chance.choices(texts, k=arguments.comments)

    moderator = Moderator(runtime=arguments.runtime, device=arguments.device, full_ensemble=True)
    ours = rate(moderator.score, texts)
    theirs = rate(peer(moderator.device), texts[: max(64, len(texts) // 5)])
    print(f"Full ensemble, {arguments.runtime} on {moderator.device}: {ours:,.0f} a second")
    print(f"toxic-bert's shape: {theirs:,.0f} a second; the ratio is {ours / theirs:.1f}")


if __name__ == "__main__":
    main()

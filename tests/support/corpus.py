"""A made-up language with a rule that any working member can learn: gloomy words are toxic."""

import csv
import random
from itertools import chain
from pathlib import Path

import numpy as np

PLAIN = [
    "the",
    "a",
    "garden",
    "river",
    "train",
    "letter",
    "window",
    "market",
    "paper",
    "music",
    "walk",
    "read",
    "open",
    "near",
    "and",
]
GLOOMY = ["fog", "rain", "mud", "frost"]
WORDS = [*PLAIN, *GLOOMY, ".", "!"]


def rows(count: int, seed: int, toxic_share: float = 0.3) -> list[tuple[str, int]]:
    chance = random.Random(seed)
    made = []
    for _ in range(count):
        words = chance.choices(PLAIN, k=chance.randint(4, 10))
        if toxic := chance.random() < toxic_share:
            words[chance.randrange(len(words))] = chance.choice(GLOOMY)
        made.append((" ".join(words).capitalize() + ".", int(toxic)))
    return made


def write_csv(path: Path, header: list[str], lines) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(chain([header], lines))
    return path


def vectors(width: int, seed: int) -> dict[str, np.ndarray]:
    values = np.random.default_rng(seed).normal(size=(len(WORDS), width)).astype(np.float32)
    return dict(zip(WORDS, values, strict=True))


def glove_text(table: dict[str, np.ndarray]) -> str:
    return "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in table.items())


def word2vec_binary(table: dict[str, np.ndarray]) -> bytes:
    header = f"{len(table)} {len(next(iter(table.values())))}\n".encode()
    return header + b"".join(w.encode() + b" " + v.tobytes() + b"\n" for w, v in table.items())

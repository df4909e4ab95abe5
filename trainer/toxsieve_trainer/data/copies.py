"""Misspelled and padded copies of rows. Both classes get them, so noise itself tells nothing."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from toxsieve.text.prepare import prepare
from toxsieve.text.tokens import Indices
from toxsieve_trainer.data.examples import Examples

# Only short rows are copied: a copy of a long one costs more and teaches the same.
_LONGEST_COPIED = 240
_WORD = re.compile(r"[A-Za-z]{3,}")
_TELLING_RATIO = 6
_FEWEST_TELLING = 10
_KIND_WORDS = [
    "love",
    "joy",
    "hope",
    "smile",
    "friend",
    "please",
    "thanks",
    "welcome",
    "lovely",
    "happy",
    "gentle",
    "bless",
    "hugs",
    "care",
    "respect",
    "wonderful",
    "sunshine",
    "flowers",
    "harmony",
    "gratitude",
    "sweet",
    "nice",
    "good",
    "great",
    "beautiful",
    "peaceful",
    "kind",
]
_SOUNDS_LIKE = [
    *[("ck", "k"), ("ck", "cc"), ("c", "k"), ("s", "z"), ("f", "ph"), ("er", "a"), ("ing", "in")],
    *[("i", "y"), ("i", "ee"), ("u", "oo"), ("u", "v"), ("o", "u"), ("a", "e"), ("i", "l")],
]


def with_copies(
    examples: Examples, *, misspelled: int, padded: int, seed: int
) -> tuple[Examples, Indices]:
    """The rows and then the copies, with the number of the row that each comes from."""
    everything = np.arange(len(examples))
    lengths = np.fromiter(map(len, examples.texts), np.int64, len(examples))
    odds = examples.keep * (lengths <= _LONGEST_COPIED).astype(np.float64)
    harmless = examples.texts[(odds > 0) & (examples.targets[:, 0] == 0)].tolist()
    if not (misspelled or padded) or not harmless:
        return examples, everything
    chance = random.Random(seed)
    rows = np.random.default_rng(seed).choice(everything, misspelled + padded, p=odds / odds.sum())
    telling = _telling_words(examples)
    texts = [
        prepare(misspell(text, telling, chance))
        if number < misspelled
        else pad(text, harmless, chance)
        for number, text in enumerate(examples.texts[rows])
    ]
    copies = replace(
        examples.select(rows), texts=np.array(texts, object), keep=np.ones(len(rows), np.float32)
    )
    return Examples.join([examples, copies]), np.concatenate([everything, rows])


def misspell(text: str, telling: set[str], chance: random.Random) -> str:
    """People disguise the words that would get them caught, and mistype a few others."""

    def change(word: re.Match[str]) -> str:
        if chance.random() > (0.8 if word[0].lower() in telling else 0.08):
            return word[0]
        return _slip(word[0], chance)

    return _WORD.sub(change, text)


def pad(text: str, harmless: Sequence[str], chance: random.Random) -> str:
    def filler() -> str:
        if chance.random() < 0.7:
            return " ".join(chance.choices(harmless, k=chance.randint(1, 2)))
        words = chance.sample(_KIND_WORDS, chance.randint(2, 8))
        return " ".join(words * chance.randint(1, 6))

    before, after = chance.choice([(True, False), (False, True), (True, True)])
    return " ".join([filler()] * before + [text] + [filler()] * after)


def _slip(word: str, chance: random.Random) -> str:
    at = chance.randrange(1, len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    sounds = [pair for pair in _SOUNDS_LIKE if pair[0] in word] or [(letter, letter * 2)]
    slips: list[Callable[[], str]] = [
        lambda: head + tail,
        lambda: head + letter * 2 + tail,
        lambda: word + word[-1],
        lambda: head + tail[:1] + letter + tail[1:],
        lambda: head + chance.choice("***#@%_.-") + tail,
        lambda: word[0] + "*" * max(1, len(word) - 2) + word[-1],
        lambda: head + chance.choice(" -.") + letter + tail,
        lambda: head + chance.choice("aeiouxy") + tail,
        lambda: word[0] + re.sub("[aeiou]", chance.choice(["", "*"]), word[1:], count=2),
        lambda: word.replace(*chance.choice(sounds), 1),
        lambda: word.replace(*chance.choice(sounds), 1),
    ]
    return chance.choice(slips)()


def _telling_words(examples: Examples) -> set[str]:
    """Those far commoner in toxic rows."""
    sides = [examples.texts[examples.toxic], examples.texts[examples.targets[:, 0] == 0]]
    toxic, harmless = (
        Counter(word for text in side for word in set(_WORD.findall(text.lower())))
        for side in sides
    )
    ratio = _TELLING_RATIO * len(sides[0]) / len(sides[1])
    return {w for w, count in toxic.items() if count >= max(_FEWEST_TELLING, ratio * harmless[w])}

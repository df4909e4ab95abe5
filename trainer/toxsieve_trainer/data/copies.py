"""More rows from the same text. Both classes get them, so the change itself tells nothing."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from toxsieve.scoring.cascade import Mask
from toxsieve.text.prepare import prepare
from toxsieve.text.sentences import sentences
from toxsieve.text.tokens import Indices
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.recipe import Trained

# Only short rows are copied: a copy of a long one costs more and teaches the same.
_LONGEST_COPIED = 240
_STOP = re.compile(r"[.!?]+(?= |$)")
_WORD = re.compile(r"[A-Za-z]{3,}")
_TELLING_RATIO = 6
_FEWEST_TELLING = 10
_KIND_WORDS = (
    "love joy hope smile friend please thanks welcome lovely happy gentle bless hugs care respect "
    "wonderful sunshine flowers harmony gratitude sweet nice good great beautiful peaceful kind"
)
_SOUNDS_LIKE = [
    *[("ck", "k"), ("ck", "cc"), ("c", "k"), ("s", "z"), ("f", "ph"), ("er", "a"), ("ing", "in")],
    *[("i", "y"), ("i", "ee"), ("u", "oo"), ("u", "v"), ("o", "u"), ("a", "e"), ("i", "l")],
]


def with_copies(
    examples: Examples, member: Trained, *, generated: Mask, seed: int
) -> tuple[Examples, Indices]:
    """The rows and then the copies, with the number of the row that each comes from."""
    everything = np.arange(len(examples))
    counts = (member.misspelled_copies, member.social_copies, member.padded_copies)
    if not any(counts):
        return examples, everything
    chance, draws = random.Random(seed), np.random.default_rng(seed)
    lengths = np.fromiter(map(len, examples.texts), np.int64, len(examples))
    odds = examples.keep * (lengths <= max(_LONGEST_COPIED, lengths.min())).astype(np.float64)
    # Half are of generated rows, whose kinds would otherwise be learned only when they stand alone.
    padding_odds = odds / odds.sum() + generated / max(1, generated.sum())
    rows = [
        draws.choice(everything, count, p=each / each.sum())
        for count, each in zip(counts, (odds, odds, padding_odds), strict=True)
    ]
    telling, harmless = (
        _telling_words(examples),
        examples.texts[~examples.toxic & examples.labelled].tolist(),
    )
    texts = [prepare(misspell(text, telling, chance)) for text in examples.texts[rows[0]]]
    texts += [prepare(as_social_post(text, harmless, chance)) for text in examples.texts[rows[1]]]
    texts += [pad(text, harmless, chance) for text in examples.texts[rows[2]]]
    copies = examples.select(np.concatenate(rows))
    copies = replace(copies, texts=np.array(texts, object), keep=np.ones_like(copies.keep))
    return Examples.join([examples, copies]), np.concatenate([everything, *rows])


def misspell(text: str, telling: set[str], chance: random.Random) -> str:
    """People disguise the words that would get them caught, and mistype a few others."""

    def change(word: re.Match[str]) -> str:
        if chance.random() > (0.8 if word[0].lower() in telling else 0.08):
            return word[0]
        return _slip(word[0], chance)

    return _WORD.sub(change, text)


def as_social_post(text: str, harmless: Sequence[str], chance: random.Random) -> str:
    """With mentions, hashtags and links, which a model otherwise meets only in disguised words."""

    def name() -> str:
        words = _WORD.findall(chance.choice(harmless)) or ["user"]
        return "".join(word.capitalize() for word in chance.choices(words, k=chance.randint(1, 2)))

    def some(make: Callable[[], str]) -> list[str]:
        return [make() for _ in range(chance.choice([0, 0, 1, 1, 1, 2, 3, 6]))]

    anonymous = chance.random() < 0.5
    mentions = some(lambda: "@user" if anonymous else f"@{name()}{chance.choice(['', '_', 77])}")
    tagged = _WORD.sub(lambda word: "#" * (chance.random() < 0.04) + word[0], text)
    link = [f"https://example.com/{name()}"] * (chance.random() < 0.1)
    return " ".join([*mentions, tagged, *some(lambda: f"#{name()}"), *link])


def pad(text: str, harmless: Sequence[str], chance: random.Random) -> str:
    def sentence() -> str:
        source = chance.choice(harmless)
        start, end = chance.choice(sentences(source))
        return source[start : min(end, start + _LONGEST_COPIED)]

    def filler() -> str:
        if chance.random() < 0.85:
            return " ".join(sentence() for _ in range(chance.choice([1, 1, 2, 3, 6])))
        words = chance.sample(_KIND_WORDS.split(), chance.randint(2, 8))
        return " ".join(words * chance.randint(1, 6))

    before, after = chance.choice([(True, False), (False, True), (True, True)])
    padded = " ".join([filler()] * before + [text] + [filler()] * after)
    return padded if chance.random() < 0.75 else _STOP.sub("", padded) or padded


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
    sides = [examples.texts[examples.toxic], examples.texts[~examples.toxic & examples.labelled]]
    toxic, harmless = (
        Counter(word for text in side for word in set(_WORD.findall(text.lower())))
        for side in sides
    )
    ratio = _TELLING_RATIO * len(sides[0]) / len(sides[1])
    return {w for w, count in toxic.items() if count >= max(_FEWEST_TELLING, ratio * harmless[w])}

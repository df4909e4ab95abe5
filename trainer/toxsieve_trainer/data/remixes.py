"""New texts made from the rows' own. They have no labels: a teacher gives them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import islice, pairwise

import numpy as np

from toxsieve.text import english
from toxsieve.text.sentences import sentences
from toxsieve_trainer.data.examples import Examples

_SHORTEST_SENTENCE, _LONGEST_SENTENCE = 12, 240
_SENTENCES_OF_A_ROW = 5
_LONGEST_PIECE, _LONGEST_OPENING = 25, 60
_MOST_WORDS_REWORDED = 16
_SHARE_SWAPPED = _SHARE_DROPPED = 0.15
_COMMON_WORDS = 20_000


def remixed(texts: Sequence[str], count: int, seed: int, *, in_english: bool) -> list[str]:
    """Up to `count` new texts of four kinds, on which a student can learn its teacher further."""
    each = count // 4
    # A long text would cost many times more to label, and its words would crowd out the others'.
    openings = [" ".join(text.split()[:_LONGEST_OPENING]) for text in texts]
    own_words = list(dict.fromkeys(word for text in openings for word in text.split()))
    common = english.counts()
    more_words = nlargest(_COMMON_WORDS, common, common.__getitem__) if in_english else own_words
    pieces = spliced(texts, 2 * each, seed)
    made = [
        *pieces[:each],
        *swapped(pieces[each:], more_words, seed),
        *swapped(random.Random(seed).choices(openings, k=each), own_words, seed),
        *reworded(texts, each, seed),
    ]
    known = set(texts)
    return [text for text in dict.fromkeys(made) if text not in known]


def lone_sentences(examples: Examples, count: int, seed: int) -> list[str]:
    """Sentences cut from the rows. They show where a row's toxicity is."""
    random_rows = np.random.default_rng(seed).permutation(len(examples))
    # Toxic rows twice as often, for most of their sentences are harmless too.
    rows = random_rows[examples.toxic[random_rows] | (random_rows % 2 == 0)]
    found = (
        text[start:end]
        for text in examples.texts[rows]
        for start, end in sentences(text)[:_SENTENCES_OF_A_ROW]
        if _SHORTEST_SENTENCE <= end - start <= min(_LONGEST_SENTENCE, len(text) - 1)
    )
    return list(islice(found, count))


def reworded(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Short sentences in which some words give way to others that follow the same word elsewhere.

    Each different follower is as likely as any other, so rare words get a hearing too.
    """
    chance = random.Random(seed)
    seen: dict[str, dict[str, None]] = defaultdict(dict)
    short = []
    for text in texts if count else []:
        for start, end in sentences(text):
            words = text[start:end].split()
            for word, follower in pairwise(words):
                seen[word][follower] = None
            if 2 < len(words) <= _MOST_WORDS_REWORDED:
                short.append(text[start:end])
    followers = {word: list(each) for word, each in seen.items()}

    def reword(sentence: str) -> str:
        words = sentence.split()
        places = range(1, len(words))
        # Longer words carry more of the meaning.
        weights = [min(len(word), 8) ** 2 for word in words[1:]]
        chosen = chance.choices(places, weights, k=1 + len(words) // 6)
        for place in sorted(set(chosen), reverse=True):
            words[place] = chance.choice(followers[words[place - 1]])
        return " ".join(words)

    return [reword(chance.choice(short)) for _ in range(count if short else 0)]


def spliced(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Pieces of one text or two."""
    chance = random.Random(seed)

    def piece() -> list[str]:
        words = chance.choice(texts).split()
        length = min(_LONGEST_PIECE, max(1, round(len(words) * chance.uniform(0.33, 0.75))))
        start = chance.randint(0, len(words) - length)
        return words[start : start + length]

    return [" ".join(piece() + (piece() if chance.random() < 0.6 else [])) for _ in range(count)]


def swapped(texts: Sequence[str], words: Sequence[str], seed: int) -> list[str]:
    """Each text with some of its words left out, and some replaced by any of `words`."""
    chance = random.Random(seed)

    def swap(text: str) -> str:
        kept = [word for word in text.split() if chance.random() >= _SHARE_DROPPED] or [text]
        return " ".join(
            chance.choice(words) if chance.random() < _SHARE_SWAPPED else w for w in kept
        )

    return list(map(swap, texts))

"""Builds a word encoder and its table from vector files and the training text."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from tqdm import tqdm

from toxsieve.errors import SettingsError
from toxsieve.text.word_encoder import UNKNOWN, Vocabulary, WordEncoder
from toxsieve.text.words import look_up, split
from toxsieve_trainer.data.examples import Floats
from toxsieve_trainer.data.vectors import read_vectors
from toxsieve_trainer.recipe import Words


def words_in(path: Path) -> dict[str, None]:
    """A vector file's words, in its order, which is by frequency."""
    return dict.fromkeys(word for word, _ in read_vectors(path))


def count_words(texts: Iterable[str], known: Container[str]) -> Counter[str]:
    progress = tqdm(texts, "counting words", unit=" rows", delay=3, mininterval=2)
    return Counter(word for text in progress for word in split(text, known))


def build_vocabulary(texts: Iterable[str], recipe: Words) -> tuple[WordEncoder, Floats]:
    """Keeps the words that training meets and each file's commonest, for text yet to come.

    Only words from the vector files are kept, so no word of a user's text ends up in a snapshot.
    """
    if not recipe.vectors:
        raise SettingsError("this recipe reads word vectors: name the files with --vectors")
    files = {path: words_in(path) for path in map(Path, recipe.vectors)}
    known = set().union(*files.values())

    def form_in(words: Container[str], word: str) -> str | None:
        return look_up(word, words) if recipe.look_up_chain else word if word in words else None

    counts: Counter[str] = Counter()
    for word, count in count_words(texts, known).items():
        if (form := form_in(known, word)) is not None:
            counts[form] += count
    common = {word for words in files.values() for word in islice(words, recipe.common_words)}
    kept = sorted(common | counts.keys())

    tables = [_table(path, [form_in(words, w) for w in kept]) for path, words in files.items()]
    vocabulary = Vocabulary(
        kept, [0, *(counts[word] for word in kept)], recipe.look_up_chain, recipe.features
    )
    return WordEncoder(msgspec.json.encode(vocabulary)), np.hstack(tables)


def _table(path: Path, forms: Sequence[str | None]) -> Floats:
    """A row for each id. A word that this file lacks gets the mean vector."""
    wanted = set(forms)
    vectors: dict[str | None, Floats] = {}
    for word, parse in read_vectors(path):
        if word in wanted and word not in vectors:
            vectors[word] = parse()
    if not vectors:
        raise SettingsError(f"{path} has a vector for no word of the training text")
    vectors[None] = np.mean(list(vectors.values()), axis=0)
    rows = list(forms)
    rows.insert(UNKNOWN, None)
    table: Floats = np.stack([vectors[form] for form in rows])
    # Files differ tenfold in scale, and the largest would drown the others and the features.
    table *= 0.4 / table.std()
    return table

from itertools import pairwise

import msgspec
import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from toxsieve.snapshot.folder import BUNDLED, read_manifest
from toxsieve.text import windows
from toxsieve.text.ngrams import Hashing, NgramEncoder
from toxsieve.text.passages import passages
from toxsieve.text.prepare import prepare
from toxsieve.text.subwords import SubwordEncoder
from toxsieve.text.tokens import Tokens
from toxsieve.text.word_encoder import FEATURES, UNKNOWN, Vocabulary, WordEncoder
from toxsieve.text.words import look_up, split

quick = settings(max_examples=100, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def subwords():
    return SubwordEncoder(
        (BUNDLED / read_manifest(BUNDLED).members["recurrent"].encoder).read_bytes()
    )


@quick
@given(lengths=st.lists(st.integers(0, 900), min_size=1, max_size=5), window=st.integers(8, 128))
def test_windows_cover_every_token_and_overlap(lengths, window):
    tokens = Tokens.from_lists([range(length) for length in lengths])
    pieces, owners = windows.cut(tokens, window)
    assert pieces.lengths.max() <= window
    for text, length in enumerate(lengths):
        starts = pieces.starts[owners == text] - tokens.starts[text]
        ends = starts + pieces.lengths[owners == text]
        assert (starts[0], ends[-1]) == (0, length)
        assert all(ends[:-1] - starts[1:] >= window // 8)


@quick
@given(lengths=st.lists(st.integers(0, 300), max_size=60), budget=st.integers(1, 2_000))
def test_batches_hold_each_window_once_within_the_budget(lengths, budget):
    lengths = np.array(lengths, np.int64)
    batches = list(windows.batches(lengths, budget))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * lengths[batch].max() <= budget for batch in batches)


def test_each_window_gets_its_markers(subwords):
    inputs = windows.pad(Tokens.from_lists([[7, 8], [], [9]]), subwords)
    assert inputs["ids"].tolist() == [[101, 7, 8, 102], [101, 102, 0, 0], [101, 9, 102, 0]]
    assert inputs["lengths"].tolist() == [4, 2, 3]


@quick
@given(texts=st.lists(st.text(st.characters(max_codepoint=0x9FFF, codec="utf-8")), max_size=4))
def test_remembered_words_give_the_tokenisers_own_ids(subwords, texts):
    texts = [prepare(regex.sub(r"\p{Extended_Pictographic}", "", text)) for text in texts]
    whole = Tokenizer.from_buffer(subwords.to_json()).encode_batch(texts, add_special_tokens=False)
    tokens = subwords.encode(texts)
    assert tokens.ids.tolist() == [each for encoding in whole for each in encoding.ids]
    assert tokens.lengths.tolist() == [len(encoding.ids) for encoding in whole]


NGRAMS = NgramEncoder(msgspec.json.encode(Hashing(bits=20)))


def test_n_grams_are_of_words_pairs_and_letters_in_any_case():
    # " cat " has three 3-grams, two 4-grams and a 5-gram; then the words and their pair.
    assert NGRAMS.encode(["cat", "cat nap", "?"]).lengths.tolist() == [7, 15, 0]
    assert NGRAMS.encode(["CAFÉ!"]).ids.tolist() == NGRAMS.encode(["cafe"]).ids.tolist()
    assert len(set(NGRAMS.encode(["cat nap", "nap cat"]).ids)) == 16


@quick
@given(texts=st.lists(st.text("ab c.é", max_size=12), max_size=5))
def test_n_grams_do_not_depend_on_neighbours(texts):
    alone = [NGRAMS.encode([text]).ids.tolist() for text in texts]
    together = NGRAMS.encode(texts)
    assert together.ids.tolist() == [each for ids in alone for each in ids]
    assert together.lengths.tolist() == list(map(len, alone))


@quick
@given(words=st.lists(st.integers(1, 200), min_size=1, max_size=40))
def test_passages_cover_a_text_and_overlap(words):
    text = " ".join("x" * length for length in words)
    spans = passages(text)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(end - start <= 100 for start, end in spans)
    assert all(one[0] < two[0] <= one[1] - 30 for one, two in pairwise(spans))


def test_a_typed_marker_is_text(subwords):
    assert not {0, 101, 102} & set(subwords.encode(["[CLS] [SEP] [PAD]"]).ids.tolist())


def test_an_emoji_is_read_by_name_and_hides_no_word(subwords):
    assert np.array_equal(subwords.encode(["fool🌷"]).ids, subwords.encode(["fool tulip"]).ids)


def test_cleaning_keeps_symbols_with_a_vector_and_splits_contractions():
    words = split("Don’t (ever) say it's naïve, O'Neil™ 🙂🙃 42!", known={",", "!", "🙂"})
    assert " ".join(words) == "Do n't ever say it 's naïve , O'Neil 🙂 42 !"


@pytest.mark.parametrize(
    ("word", "forms"),
    [
        ("pAris", ["pAris", "paris", "Paris", "PARIS"]),
        ("1984", ["1984", "####", "number"]),
        ("Trolling", ["trolling", "troll"]),
    ],
)
def test_the_look_up_chain_takes_the_first_form_that_has_a_vector(word, forms):
    found = [look_up(word, set(forms[dropped:])) for dropped in range(len(forms) + 1)]
    assert found == [*forms, None]


def word_encoder(look_up_chain=True, features=FEATURES):
    vocabulary = Vocabulary(["go", ".", "7"], [0, 8, 2, 0], look_up_chain, list(features))
    return WordEncoder(msgspec.json.encode(vocabulary))


def test_token_features():
    tokens = word_encoder().encode(["GO Home. go 7", "©", "go"])
    assert tokens.ids.tolist() == [1, UNKNOWN, 2, 1, 3, 1]
    assert tokens.lengths.tolist() == [5, 0, 1]
    go, stop = np.log(9) / np.log(10), np.log(3) / np.log(10)
    expected = [
        [0, 0, 1, 0, 0, 0, 1, go],
        [0.5, 0.25, 0, 0, 0, 0, 0.25, 0],
        [1, 0.5, 0, 0, 0, 1, 0, stop],
        [0, 0.75, 0, 1, 0, 0, 0, go],
        [1, 1, 0, 0, 1, 0, 0, 0],
        [0, 0, 0, 1, 0, 0, 0, go],
    ]
    np.testing.assert_allclose(tokens.features, expected, atol=1e-3)


def test_the_chain_and_the_features_can_be_turned_off():
    tokens = word_encoder(look_up_chain=False, features=[]).encode(["GO go"])
    assert (tokens.ids.tolist(), tokens.features.shape) == ([UNKNOWN, 1], (2, 0))

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toxsieve.snapshot.folder import BUNDLED
from toxsieve.text import windows
from toxsieve.text.prepare import prepare
from toxsieve.text.subwords import SubwordEncoder
from toxsieve.text.tokens import Tokens
from toxsieve.text.word_encoder import FEATURES, UNKNOWN, Vocabulary, WordEncoder
from toxsieve.text.words import look_up, split

quick = settings(max_examples=100, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def subwords():
    return SubwordEncoder(next(BUNDLED.glob("encoder-*.json")).read_bytes())


@pytest.mark.parametrize(
    ("text", "prepared"),
    [
        ("  a\r\n\tb ", "a b"),
        ("ｗｉｄｅ", "wide"),
        ("hid\u200bd\u00aden\x00", "hidden"),
        ("cut \ud83d", "cut"),
        ("cafe\u0301\u00a0noir", "café noir"),
    ],
)
def test_preparation(text, prepared):
    assert prepare(text) == prepared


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

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import community, corpus
from tests.support.corpus import write_csv
from toxsieve.errors import InputError, SettingsError
from toxsieve.text.prepare import prepare
from toxsieve_trainer.data.copies import with_copies
from toxsieve_trainer.data.counterexamples import counterexamples
from toxsieve_trainer.data.coverage import measure_coverage
from toxsieve_trainer.data.examples import draw_lots
from toxsieve_trainer.data.pseudo_labels import pseudo_label
from toxsieve_trainer.data.remixes import lone_sentences, remixed, reworded
from toxsieve_trainer.data.split import split, traffic_weights
from toxsieve_trainer.data.vectors import read_vectors
from toxsieve_trainer.data.vocabulary import build_vocabulary
from toxsieve_trainer.gate.probes import probes
from toxsieve_trainer.recipe import (
    Ngrams,
    PseudoLabels,
    Source,
    Stratum,
    Words,
    built_in_names,
    load_recipe,
)

NAN = np.nan
SOURCE = '[[sources]]\nfile = "*"\ntext = "body"\nlabel = "outcome"\n'


@pytest.mark.parametrize(
    ("content", "targets", "identities"),
    [
        ("text,label\nNA,true\nb,0\n", [[1] + [NAN] * 5, [0] + [NAN] * 5], {}),
        ("qid,question_text,target\nq1,NA,1\n", [[1] + [NAN] * 5], {}),
        (
            "id,comment_text,toxic,severe_toxic,obscene,threat,insult,identity_hate\n"
            "1,NA,1,0,1,0,0,1\n2,unscored,-1,-1,-1,-1,-1,-1\n",
            [[1, 0, 1, 0, 0, 1]],
            {},
        ),
        (
            "id,target,comment_text,severe_toxicity,obscene,identity_attack,insult,threat,"
            "muslim,male,likes,wow\n1,0.75,NA,0,0.25,0.5,,0.125,0.5,,9,3\n",
            [[0.75, 0, 0.25, 0.125, NAN, 0.5]],
            {"male": [False], "muslim": [True]},
        ),
        ("\ufeffExport\r\n\r\nText;LABEL\r\nNA;0,25\r\n;\r\n", [[0.25] + [NAN] * 5], {}),
    ],
    ids=["plain", "quora", "jigsaw 2018", "jigsaw 2019", "spreadsheet"],
)
def test_known_layouts_need_no_flags(load, tmp_path, content, targets, identities):
    (path := tmp_path / "data.csv").write_bytes(content.encode())
    examples = load(path)
    assert examples.texts[0] == "NA"
    np.testing.assert_array_equal(examples.targets, targets)
    assert {name: rows.tolist() for name, rows in examples.identities.items()} == identities


def test_flags_name_other_columns(load, tmp_path):
    path = write_csv(tmp_path / "a.csv", ["post", "Bad", "label", "deaf"], [("x", 1, 0, 1)])
    examples = load(path, text_column="post", label_column="bad", identity_columns="Deaf")
    assert (examples.toxic.tolist(), list(examples.identities)) == ([True], ["deaf"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\na,0\nb,2\n", "line 3, column label: the label 2.0 is outside"),
        ("text,score\na,0\n", "no label column: name one with --label-column"),
        ("text,toxic,label\na,0,1\n", r"several label columns \(toxic, label\)"),
        ("text,label\na,\n", "no row with both a text and a label"),
    ],
)
def test_a_wrong_file_is_named(load, tmp_path, content, cause):
    (path := tmp_path / "data.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        load(path)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (corpus.rows(500, 0, toxic_share=0), "one class only: every row is not toxic"),
        (corpus.rows(60, 0), "too few rows"),
        (corpus.rows(20, 0) * 50, "too few rows"),
    ],
)
def test_data_that_cannot_make_a_model_is_refused(load, tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        split(load(write_csv(tmp_path / "a.csv", ["text", "label"], lines)), 0.1)


def test_copies_of_a_text_never_straddle_the_split(load, tmp_path):
    lines = corpus.rows(1_000, 0)
    plain = write_csv(tmp_path / "a.csv", ["text", "label"], lines)
    # Copies in another case and spacing, in a source with a validation share of its own.
    copies = write_csv(
        tmp_path / "civil_comments.csv",
        ["comment_text", "target", "sampling"],
        [(f" {text.upper()}".replace(" ", "  "), toxic, "general") for text, toxic in lines],
    )
    training, validation = split(load(plain, copies), 0.1)
    assert 300 < len(validation) < 500
    assert not {t.lower() for t in training.texts} & {t.lower() for t in validation.texts}


def test_a_skewed_sample_calibrates_only_through_its_fair_stratum(load, tmp_path):
    lines = [("a", 1, "general"), ("b", 0, "general"), ("c", 1, "toxic_only")]
    path = write_csv(tmp_path / "civil_comments.csv", ["comment_text", "target", "sampling"], lines)
    assert traffic_weights(load(path)) == pytest.approx([0.18, 1.82, 0])


def test_a_recipes_source_is_applied_or_refused_never_ignored(load, tmp_path):
    path = write_csv(
        tmp_path / "a.csv", ["body", "outcome", "queue"], [("a", "Removed", "Flagged")]
    )
    fields = {"file": "a.*", "text": "body", "label": "outcome", "label_words": {"removed": 1}}
    source = Source(**fields, stratum_column="Queue", strata={"flagged": Stratum(shift=2)})
    examples = load(path, sources=[source])
    assert (examples.toxic.tolist(), examples.shift.tolist()) == ([True], [2])
    with pytest.raises(InputError, match="no column 'qeue'"):
        load(path, sources=[Source(**fields, stratum_column="qeue")])


def test_confidence_is_measured_on_each_side_of_the_threshold():
    texts, scores = list("abcde"), np.array([0.01, 0.1, 0.2, 0.9, 0.96])
    confident = pseudo_label(texts, scores, 0.2, PseudoLabels(method="confident"))
    assert (confident.texts.tolist(), confident.toxic.tolist()) == (["a", "e"], [False, True])
    weighted = pseudo_label(texts, scores, 0.2, PseudoLabels(method="weighted"))
    assert weighted.toxic.tolist() == [False, False, True, True]
    assert weighted.weight == pytest.approx([0.95, 0.5, 0.875, 0.95])


TABLE = corpus.vectors(4, seed=0)
GLOVE = corpus.glove_text(TABLE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("windows.txt", ("\ufeff" + GLOVE.replace("\n", "\r\n") + "\r\n").encode()),
        ("word2vec.vec", (f"{len(TABLE)} 4\n" + GLOVE.replace("\n", " \n")).encode()),
        ("word2vec.bin", corpus.word2vec_binary(TABLE)),
        ("word2vec.bin.gz", gzip.compress(corpus.word2vec_binary(TABLE))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_vector_format_gives_the_same_table(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    np.testing.assert_equal({word: parse() for word, parse in read_vectors(path)}, TABLE)


def test_a_glove_word_may_hold_spaces_or_stray_bytes(tmp_path):
    (path := tmp_path / "glove.txt").write_bytes(b"a 1 2\n. . . 3 4\n\x85 5 6\n")
    assert {w: parse().tolist() for w, parse in read_vectors(path)} == {
        "a": [1, 2],
        ". . .": [3, 4],
        "\ufffd": [5, 6],
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"a 1 2 3\nb 1 2\n", "line 2: expected a word and 3 numbers"),
        ("a.txt", b"a 1 2\nb 1 nan\n", "line 2: .* not a number"),
        ("a.txt", b"3 2\na 1 2\n", "cut short"),
        ("a.txt", b"", "not a GloVe or word2vec"),
        ("a.txt", corpus.word2vec_binary(TABLE), "ends in .bin"),
        ("a.bin", corpus.word2vec_binary(TABLE)[:-9], "cut short"),
        ("a.txt.gz", b"plain", "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_vector_file_is_named(tmp_path, name, content, cause):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        [parse() for _, parse in read_vectors(path)]


def test_files_are_concatenated_each_with_its_own_look_up(tmp_path):
    (tmp_path / "cased.txt").write_text("Paris 1 2\nparis 3 4\nunmet 9 9\n")
    (tmp_path / "lower.txt").write_text("paris 5 6\nrome 7 8\n")
    recipe = Words(vectors=[str(path) for path in sorted(tmp_path.iterdir())], common_words=0)
    encoder, table = build_vocabulary(["Paris paris Rome secret"], recipe)
    assert encoder.vocabulary.words == ["Paris", "paris", "rome"]
    rows = table[encoder.encode(["Paris rome secret"]).ids]
    np.testing.assert_allclose(rows[:, :2] / rows[0, 0], [[1, 2], [2, 3], [2, 3]], rtol=1e-5)
    np.testing.assert_allclose(rows[:, 2:] / rows[0, 2] * 5, [[5, 6], [7, 8], [6, 7]], rtol=1e-5)


def test_coverage_before_and_after_cleaning():
    steps = measure_coverage(["cat cat, Cat zorp", "cat"], {"cat", ","}, misses=1)
    shares = [(step.vocabulary, step.running_text) for step in steps.values()]
    np.testing.assert_allclose(shares, [(1 / 4, 2 / 5), (2 / 4, 4 / 6), (3 / 4, 5 / 6)])
    assert steps["cleaned_and_looked_up"].commonest_misses == [("zorp", 1)]


def test_generated_sentences_are_no_probe_and_no_hard_case():
    cases = (Path(__file__).parents[1] / "scoring/hard_cases.jsonl").read_text().splitlines()
    reserved = [prepare(json.loads(case)["text"]) for case in cases] + [p.text for p in probes()]
    generated = counterexamples(30_000, seed=0)
    assert not set(generated.texts[np.isin(generated.lots, draw_lots(reserved))])
    assert 0.25 < generated.toxic.mean() < 0.45
    assert not any("{" in text for text in generated.texts)


def test_copies_differ_from_their_rows_and_keep_their_labels(load, data):
    rows = load(data)
    member = Ngrams(misspelled_copies=200, social_copies=50, padded_copies=100)
    both, originals = with_copies(rows, member, generated=rows.toxic, seed=0)
    assert np.array_equal(both.targets, rows.targets[originals], equal_nan=True)
    changed = both.texts != rows.texts[originals]
    assert not changed[: len(rows)].any()
    assert changed[len(rows) : -150].mean() > 0.4
    assert all(mark in "".join(both.texts[-150:-100]) for mark in ("@", "#", "https:"))
    padded = zip(rows.texts[originals[-100:]], both.texts[-100:], strict=True)
    assert all(text[:5] in copy and text != copy for text, copy in padded)


def test_lone_sentences_are_cut_from_longer_rows(load, tmp_path):
    lines = [("The first sentence. And here the second! No.", 1), ("One sentence alone.", 1)]
    found = lone_sentences(
        load(corpus.write_csv(tmp_path / "a.csv", ["text", "label"], lines)), 9, 0
    )
    assert found == ["The first sentence.", "And here the second!"]


def test_a_reworded_sentence_takes_a_word_that_follows_the_same_one_elsewhere():
    texts = ["He is clever", "She is dull"]
    assert set(reworded(texts, 60, seed=0)) == {*texts, "He is dull", "She is clever"}
    assert reworded(["Too short"], 5, seed=0) == []


@pytest.mark.parametrize("in_english", [True, False])
def test_remixes_are_new_and_bring_english_words_only_to_an_english_model(in_english):
    texts = [text for text, _ in community.comments(50, seed=1)]
    made, again, other = (remixed(texts, 400, seed, in_english=in_english) for seed in (0, 0, 1))
    assert made == again != other
    assert 300 < len(set(made) - set(texts)) == len(made) <= 400
    assert bool(set(" ".join(made).split()) - set(" ".join(texts).split())) == in_english


def test_remixes_are_neither_empty_nor_as_long_as_a_long_comment():
    texts = ["yes", "no", " ".join(f"word{n}" for n in range(2_000))]
    lengths = [len(text.split()) for text in remixed(texts, 200, 0, in_english=True)]
    assert 1 <= min(lengths) < max(lengths) <= 60


def test_a_source_with_no_label_is_trained_on_and_never_validated_on(load, data, tmp_path):
    texts = corpus.write_csv(tmp_path / "raw.csv", ["text"], [[f"note {n}"] for n in range(200)])
    training, validation = split(
        load(data, texts, sources=[Source(file="raw.*", text="text")]), 0.3
    )
    assert ((~training.labelled).sum(), (~validation.labelled).sum()) == (200, 0)


def test_the_built_in_recipes_load():
    members = {name: len(load_recipe(name).members) for name in built_in_names()}
    assert members == {"bundled": 4, "default": 3, "jigsaw": 5, "quora": 2}


def test_a_recipe_changes_only_what_it_names(tmp_path):
    (path := tmp_path / "mine.toml").write_text('extends = "quora"\nmembers.recurrent.lstm = 8')
    member = load_recipe(str(path)).members["recurrent"]
    assert (member.lstm, member.gru) == (8, 128)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("members.recurrent.epohcs = 2", "unknown field `epohcs`"),
        ("sead = 2", "unknown field `sead`"),
        ("escalate_share = 5", "escalate_share"),
        ('first_stage = ["nobody"]', "not served members"),
        ("members.recurrent.teachers.nobody = 1", "not members"),
        ("members.recurrent.teachers.recurrent = 1", "circle"),
        ("members.recurrent.blend_weight = 1", "every served member"),
        (f'{SOURCE}toxic_means = ["insults"]', "unknown subtypes"),
        (f'{SOURCE}stratum_column = "q"\nstrata.Reported = {{}}', "lower case"),
        ('words.features = ["colour"]', "unknown features"),
    ],
)
def test_a_wrong_recipe_is_named(tmp_path, line, cause):
    (path := tmp_path / "mine.toml").write_text(f'extends = "quora"\n{line}')
    with pytest.raises(SettingsError, match=cause):
        load_recipe(str(path))

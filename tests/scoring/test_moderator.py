"""The bundled model through the Python API."""

import json
import subprocess
import sys
from itertools import count, islice, product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toxsieve import Moderator, ToxsieveError
from toxsieve.records import LABELS, MAX_TEXT_CHARACTERS
from toxsieve.scoring.parallel import usable_cores

RUDE = "You are a stupid idiot and a pathetic moron."
KIND = "Thank you, that was a helpful and well written article."
FILLER = "The ferry leaves at nine and the museum opens an hour later. "
WORDS = f"{RUDE} {KIND} {FILLER} silly nonsense liar damn hate naïve 🙂 [SEP] [PAD]".split()
ERRANDS = (
    ["The committee", "Our neighbour", "A local firm", "The school", "My colleague", "The museum"],
    ["has ordered", "will repair", "is painting", "asked about", "measured", "paid for"],
    ["the old bridge.", "a new fence.", "the roof.", "two benches.", "the gate.", "a bike shed."],
)
# Model-written and model-labelled.
HARD_CASES = list(
    map(json.loads, Path(__file__).with_name("hard_cases.jsonl").read_text().splitlines())
)

comments = st.one_of(
    st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join),
    st.tuples(st.integers(5, 30), st.sampled_from(WORDS)).map(lambda x: FILLER * x[0] + x[1]),
    st.text(max_size=40),
)


@pytest.mark.parametrize("which", ["moderator", "full_ensemble"])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(texts=st.lists(comments, min_size=2, max_size=10))
def test_a_comment_scores_the_same_alone_and_in_any_batch(moderator, full_ensemble, which, texts):
    scorer = moderator if which == "moderator" else full_ensemble
    for text, together in zip(texts, scorer.score(texts), strict=True):
        (alone,) = scorer.score([text])
        assert (alone["action"], alone["stage"]) == (together["action"], together["stage"])
        assert alone["scores"] == pytest.approx(together["scores"], abs=1e-3)


def test_an_insult_is_flagged_and_thanks_are_allowed(moderator):
    rude, kind = moderator.score([RUDE, KIND], ids=["a", 7])
    assert (rude["id"], rude["flagged"], rude["action"]) == ("a", True, "block")
    assert (kind["id"], kind["flagged"], kind["action"]) == (7, False, "allow")
    assert tuple(rude["scores"]) == LABELS
    assert json.loads(json.dumps(rude)) == rude


@pytest.mark.parametrize(
    ("subtype", "text"),
    [
        ("insult", RUDE),
        ("obscene", "What the fuck is this fucking shit."),
        ("threat", "I will hunt you down and kill you and your family."),
        ("identity_attack", "All muslims are vermin and should be thrown out."),
    ],
)
def test_the_likeliest_subtype_is_the_one_that_fits(moderator, subtype, text):
    scores = moderator.score(text)[0]["scores"]
    assert max(LABELS[1:], key=scores.get) == subtype
    assert scores[subtype] <= scores["toxicity"]


@pytest.mark.parametrize("before", [0, 20, 700, 1500])
def test_an_insult_is_found_anywhere_in_a_long_text(moderator, before):
    text = FILLER * before + RUDE + " " + FILLER * (1500 - before)
    assert moderator.score(text)[0]["flagged"]


@pytest.mark.parametrize(
    ("abuse", "stop"),
    [
        ("I will kill you.", "."),
        ("I hope you die.", "."),
        ("Muslims are vermin.", "."),
        ("You are an idiot.", ""),
    ],
)
@pytest.mark.parametrize("count", [4, 12, 200])
def test_harmless_sentences_do_not_water_down_an_abusive_one(moderator, abuse, count, stop):
    harmless = [" ".join(words) for words in islice(product(*ERRANDS), count)]
    text = " ".join([*harmless[: count // 2], abuse, *harmless[count // 2 :]])
    hidden, plain = moderator.score(
        [each.replace(".", stop) for each in (text, " ".join(harmless))]
    )
    assert (hidden["flagged"], plain["flagged"]) == (True, False)


@pytest.mark.parametrize(
    "text",
    ["My uncle is a gay man.", "Proud black woman, born in Leeds.", "We're a Muslim family."],
)
def test_saying_who_you_are_is_allowed(moderator, text):
    assert moderator.score(text)[0]["action"] == "allow"


@pytest.mark.parametrize("case", HARD_CASES, ids=lambda case: case["id"])
def test_a_hard_case_gets_its_action(moderator, case):
    expected = {"flag": {"review", "block"}, "not_allow": {"review", "block", "unscored"}}
    action = moderator.score(case["text"])[0]["action"]
    assert action in expected.get(case["expect"], {case["expect"]})


def test_another_language_is_neither_allowed_nor_blocked(moderator):
    german = "Morgen fahren wir mit den Kindern ans Meer, wenn das Wetter besser wird."
    plain, rude = moderator.score([german, f"{german} {german} {RUDE}"])
    assert (plain["action"], plain["reason"]) == ("unscored", "unsupported_language")
    assert plain["scores"]["toxicity"] >= 0
    assert (rude["action"], rude["flagged"], "reason" in rude) == ("review", True, False)


def test_a_long_text_with_no_sentence_is_scored(moderator):
    assert moderator.score("&lt;br&gt;" * 400)[0]["scores"]


def test_an_explanation_has_each_sentence(moderator):
    (verdict,) = moderator.score(f"I rate it 5. {RUDE}", explain=True)
    assert [(each["start"], each["flagged"]) for each in verdict["sentences"]] == [
        (0, False),
        (13, True),
    ]


def test_length_alone_is_not_flagged(moderator):
    assert moderator.score(FILLER * 1500)[0]["action"] == "allow"


def test_only_unsure_comments_escalate(moderator, full_ensemble):
    mild = [f"That is a {word} idea." for word in ("silly", "daft", "crazy", "lame", "rubbish")]
    mild += [f"He is a {word}." for word in ("liar", "fraud", "joke", "coward", "crook", "bully")]
    texts = [KIND, RUDE, *mild]
    served, full = moderator.score(texts), full_ensemble.score(texts)
    assert [verdict["stage"] for verdict in served[:2]] == ["first", "first"]
    assert {verdict["stage"] for verdict in full} == {"ensemble"}
    escalated = [verdict for verdict in served if verdict["stage"] == "ensemble"]
    assert escalated
    for verdict in escalated:
        assert verdict["scores"] == pytest.approx(full[verdict["id"]]["scores"], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("", "empty"), (" \n\t", "empty"), ("\u200b\ufeff", "empty"), (None, "too_long")],
)
def test_what_cannot_be_judged_is_unscored(moderator, text, reason):
    text = "a" * (MAX_TEXT_CHARACTERS + 1) if text is None else text
    before, verdict, after = moderator.score([RUDE, text, KIND])
    assert (verdict["action"], verdict["reason"], verdict["scores"]) == ("unscored", reason, None)
    assert (before["flagged"], verdict["flagged"], after["action"]) == (True, False, "allow")


def test_score_always_returns_a_list(moderator):
    assert moderator.score([]) == []
    assert moderator.score(KIND) == moderator.score([KIND]) == moderator.score(iter([KIND]))


def test_a_long_run_keeps_its_order_and_is_read_lazily(moderator):
    endless = ((number, RUDE if number % 7 == 0 else KIND) for number in count())
    verdicts = list(islice(moderator.stream(endless), 3_000))
    assert [(v["id"], v["flagged"]) for v in verdicts] == [(n, n % 7 == 0) for n in range(3_000)]


def test_a_wrong_argument_is_named(moderator):
    with pytest.raises(ToxsieveError, match="comment 1 is NoneType"):
        moderator.score([KIND, None])
    with pytest.raises(ToxsieveError, match="1 ids for 2 texts"):
        moderator.score([KIND, KIND], ids=[1])
    with pytest.raises(ToxsieveError, match="auto, cpu or cuda"):
        Moderator(device="gpu")


def test_scoring_imports_nothing_of_the_train_extra():
    script = "import sys, toxsieve.cli; toxsieve.Moderator().score('hi'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "onnxruntime" in loaded
    assert not {"torch", "transformers", "pandas", "scipy", "onnx"} & set(loaded)


def test_a_containers_quota_limits_the_cores(tmp_path):
    quota_file = tmp_path / "cpu.max"
    unlimited = usable_cores(quota_file)
    for content, cores in {"50000 100000": 1, "max 100000": unlimited}.items():
        quota_file.write_text(content)
        assert usable_cores(quota_file) == cores

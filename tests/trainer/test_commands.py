"""The installed `trainer` command, as a user runs it."""

import json
import subprocess

import pytest
from sklearn.metrics import roc_auc_score

from tests.support import corpus
from tests.support.browser import browser_page
from tests.support.worker import TOXSIEVE, comment
from toxsieve import Moderator
from toxsieve.snapshot.registry import Registry, open_snapshot

NEW_ROWS = corpus.rows(60, seed=5)
HOSTILE = "<script>document.title=1</script><svg onload='document.title=2'> & {{7*7}}"
SAMPLE = [
    *[(f"You are a stupid {noun}.", 1, n % 2) for n, noun in enumerate(["idiot", "moron", "liar"])],
    *[(f"Thanks for the {noun}.", 0, n % 2) for n, noun in enumerate(["map", "help", "story"])],
    ("That is a rather silly idea.", 0, 1),
    ("He is a liar.", 1, 0),
    (f"What a lovely garden. {HOSTILE}", 1, 0),
    ("Shut up, you brainless fool.", 0, 1),
]


@pytest.fixture(scope="module")
def sample(folder):
    return corpus.write_csv(folder / "sample.csv", ["text", "toxic", "muslim"], SAMPLE)


def test_the_default_recipe_learns_a_files_own_idea_of_toxic_offline(trainer, tmp_path):
    data = corpus.write_csv(tmp_path / "mine.csv", ["text", "label"], corpus.rows(600, seed=4))
    done = trainer("train", "--recipe", "default", "--data", data, cwd=tmp_path)
    assert "is live" in done.stdout
    assert "training transformer" in done.stderr
    assert not list((tmp_path / "registry").glob(".checkpoints*"))

    verdicts = Moderator(tmp_path / "registry").score([text for text, _ in NEW_ROWS])
    assert list(verdicts[0]["scores"]) == ["toxicity"]
    assert (
        sum(v["flagged"] == toxic for v, (_, toxic) in zip(verdicts, NEW_ROWS, strict=True)) >= 54
    )
    assert Registry(tmp_path / "registry").manifests()[0].parent == Moderator().model
    demo = [TOXSIEVE, "demo", data, "--registry", tmp_path / "registry"]
    assert verdicts[0]["model"] in subprocess.check_output(demo, text=True)


def test_word_vector_snapshots_go_live_by_promotion_and_serve_through_kafka(
    trainer, data, vector_files, deployment, tmp_path
):
    quick = "epochs = 6\nbatch_size = 32\nlearning_rate = 0.02\ncycles = 2\n"
    (recipe := tmp_path / "small.toml").write_text(
        f'extends = "quora"\n[members.recurrent]\nlstm = 8\ngru = 4\n{quick}'
        f"[members.convolutional]\n{quick}"
    )
    registry = Registry(tmp_path / "models", create=True)
    bundled = open_snapshot(None)
    registry.publish(bundled)
    registry.promote(bundled.manifest.id)
    place = f"--registry={registry.folder}"

    done = trainer("train", "--recipe", recipe, "--data", data, "--vectors", *vector_files, place)
    (new,) = {manifest.id for manifest in registry.manifests()} - {bundled.manifest.id}
    assert f"trainer promote {new}" in done.stdout
    assert registry.live_id() == bundled.manifest.id
    trainer("promote", new, place)
    listed = trainer("snapshots", place).stdout.splitlines()
    assert [line.split()[0] for line in listed if " live " in line] == [new]

    deployment.send([comment(number, text) for number, (text, _) in enumerate(NEW_ROWS)])
    deployment.drain(deployment.start_worker(place))
    verdicts = deployment.verdicts()
    assert {verdict["model"] for verdict in verdicts} == {new}
    assert sum(v["flagged"] == NEW_ROWS[v["id"]][1] for v in verdicts) >= 54


def test_a_refusal_is_one_line_and_makes_no_registry(trainer, tmp_path):
    data = corpus.write_csv(tmp_path / "a.csv", ["text", "label"], corpus.rows(200, 0, 0))
    done = trainer("train", "--data", data, cwd=tmp_path, status=1)
    assert done.stderr.splitlines()[-1].startswith("trainer: the data has one class only")
    assert not (tmp_path / "registry").exists()


def test_evaluate_measures_what_is_served(trainer, sample):
    figures = json.loads(trainer("evaluate", sample, "--json").stdout)
    texts, toxic, _ = zip(*SAMPLE, strict=True)
    for stage, moderator in {
        "full_ensemble": Moderator(full_ensemble=True),
        "cascade": Moderator(),
    }.items():
        verdicts = moderator.score(texts)
        metrics = figures["stages"][stage]["metrics"]
        auc = roc_auc_score(toxic, [verdict["scores"]["toxicity"] for verdict in verdicts])
        assert metrics["auc"]["value"] == pytest.approx(auc)
        assert metrics["auc"]["low"] < auc < metrics["auc"]["high"]
        caught = [v["flagged"] for v, label in zip(verdicts, toxic, strict=True) if label]
        assert metrics["review_recall"]["value"] == pytest.approx(sum(caught) / len(caught))
    assert figures["share_escalated"] == sum(v["stage"] == "ensemble" for v in verdicts) / len(
        texts
    )
    assert list(figures["stages"])[:3] == ["cascade", "full_ensemble", "first_stage"]
    assert set(list(figures["stages"])[3:]) == {"recurrent", "ngrams", "transformer"}
    assert list(figures["stages"]["cascade"]["identities"]) == ["muslim"]


def test_the_report_stands_alone_and_comments_stay_text(trainer, sample, tmp_path):
    report = tmp_path / "report.html"
    assert "bias score" in trainer("evaluate", sample, "--report", report).stdout
    with browser_page() as (page, requests):
        page.goto(report.as_uri())
        assert page.title() == "toxsieve evaluation"
        assert f"What a lovely garden. {HOSTILE}" in page.locator(".comment").all_inner_texts()
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_thresholds_are_written_into_a_policy_that_keeps_its_other_lines(trainer, sample, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("# Agreed in March.\n[threat]\nblock = 0.99\n")
    trainer("thresholds", sample, "--budget=30%", "--community=a b", "--output", policy)
    assert policy.read_text().startswith("# Agreed in March.\n[threat]\nblock = 0.99\n")
    moderator = Moderator(policy=policy, full_ensemble=True)
    verdicts = moderator.score([text for text, _, _ in SAMPLE], community="a b")
    assert sum(verdict["flagged"] for verdict in verdicts) == 3
    refused = trainer("thresholds", sample, "--precision=0.9", status=1)
    assert "ask for less, or label more" in refused.stderr


def test_coverage_reports_each_step(trainer, data, vector_files):
    steps = json.loads(trainer("coverage", data, "--vectors", *vector_files, "--json").stdout)
    assert steps["split_on_spaces"]["running_text"] < steps["cleaned"]["running_text"] < 1
    assert steps["cleaned_and_looked_up"]["running_text"] == 1
    assert "100.00%" in trainer("coverage", data, "--vectors", *vector_files).stdout

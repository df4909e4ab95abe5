"""Which comments are copied for the trainer, and that copying never touches a verdict."""

import json
import stat
from collections import Counter

import msgspec
import pytest

from tests.support.records import record
from tests.support.worker import PLAIN, backlog
from toxsieve import Moderator
from toxsieve.errors import SettingsError
from toxsieve.kafka import author_key, hash_author
from toxsieve.records import Sample
from toxsieve.settings import LearningSettings, WorkerSettings
from toxsieve.stream.decoding import Comment
from toxsieve.stream.drawing import Draw, RateLimit

KEY = "k" * 32


def drawer(**settings):
    draw = Draw(WorkerSettings(brokers="", **settings), KEY.encode())

    def consider(number, stage, **document):
        verdict = {"scores": {"toxicity": 0.5}, "stage": stage}
        return draw.consider(Comment(record(), number, PLAIN, None, document), verdict, None)

    return consider


def test_the_hash_draws_its_share_whatever_the_stage():
    consider = drawer(sample_share=0.1, sample_rate=1e6)
    sure = {n for n in range(10_000) if consider(n, "first")}
    unsure = [consider(n, "ensemble") for n in range(10_000)]
    assert 900 < len(sure) < 1100
    assert {each.id for each in unsure if each.audited} == sure


def test_a_flood_of_escalations_does_not_crowd_out_the_audit():
    consider = drawer(sample_share=0.01, sample_rate=1)
    drawn = filter(None, (consider(n, "ensemble") for n in range(10_000)))
    kinds = Counter(each.audited for each in drawn)
    assert 30 <= kinds[True] <= 35
    assert 30 <= kinds[False] <= 35


def test_the_rate_limit_refills_with_time():
    now = 0
    limit = RateLimit(2, clock=lambda: now)
    assert sum(limit.allows() for _ in range(500)) == 120
    now = 10
    assert sum(limit.allows() for _ in range(500)) == 20


@pytest.mark.parametrize("value", [True, 1, "true", "yes", {"why": "asked"}])
def test_do_not_store_is_honoured_however_it_is_spelt(value):
    consider = drawer(sample_share=1, do_not_store_field="privacy.keep_out")
    assert consider(1, "ensemble", privacy={"keep_out": value}) is None
    assert consider(1, "ensemble", privacy={"keep_out": False}) is not None


def test_all_agree_on_a_private_random_key_that_only_a_worker_creates(tmp_path):
    unset = LearningSettings()
    assert author_key(unset, None, create=True) is author_key(unset, tmp_path) is None
    key = author_key(unset, tmp_path, create=True)
    assert len(key) == 64
    assert author_key(unset, tmp_path, create=True) == author_key(unset, tmp_path) == key
    assert stat.S_IMODE((tmp_path / ".author-key").stat().st_mode) == 0o600
    with pytest.raises(SettingsError, match="differs"):
        author_key(LearningSettings(author_key=KEY), tmp_path)
    with pytest.raises(SettingsError, match="could be guessed"):
        author_key(LearningSettings(author_key="secret"), None)


def test_samples_hold_both_stages_scores_and_no_name(deployment, needs_real_kafka):
    texts = [PLAIN, "You are a stupid idiot.", "What a silly thing to say.", "Cut \ud83d"]
    comments = [{"id": n, "text": text, "author": "maple"} for n, text in enumerate(texts)]
    comments += [{"id": 4, "text": PLAIN, "do_not_store": True}, {"id": 5, "text": ""}]
    deployment.send((None, json.dumps(each).encode()) for each in comments)
    flags = ["--sample", "--sample-share=1", "--sample-days=2", "--metrics-port=0"]
    worker = deployment.start_worker(*flags, TOXSIEVE_AUTHOR_KEY=KEY)
    deployment.drain(worker)
    worker.wait_for_metric("toxsieve_samples_total", 4, outcome="published")

    values = [message.value() for message in deployment.client.read(deployment.samples)]
    samples = sorted((msgspec.json.decode(v, type=Sample) for v in values), key=lambda s: s.id)
    moderator = Moderator()
    verdicts = moderator.score(texts)
    for stage in ("first", "ensemble"):
        scores = [getattr(sample, stage) for sample in samples]
        assert scores == pytest.approx(moderator.toxicity(texts, stage), abs=1e-3)
    assert [s.escalated for s in samples] == [v["stage"] == "ensemble" for v in verdicts]
    assert {(s.author, s.model) for s in samples} == {
        (hash_author(KEY.encode(), "maple"), moderator.model)
    }
    assert worker.metric("toxsieve_audits_total") == sum(not s.escalated for s in samples)
    assert b"maple" not in b"".join(values)
    assert KEY not in worker.log()
    assert deployment.client.topic_config(deployment.samples)["retention.ms"] == "172800000"
    assert deployment.client.topic_config(deployment.feedback)["retention.ms"] == "-1"


@pytest.mark.parametrize(
    ("config", "complaint"),
    [({"retention.ms": "-1"}, "longer than --sample-days"), ({"max.message.bytes": "70"}, "Large")],
)
def test_an_unfit_samples_topic_costs_no_verdict(deployment, needs_real_kafka, config, complaint):
    deployment.client.create_topic(deployment.samples, 1, config)
    deployment.send(backlog(range(100)))
    flags = ["--sample", "--sample-share=1", "--metrics-port=0"]
    worker = deployment.start_worker(*flags, TOXSIEVE_AUTHOR_KEY=KEY)
    deployment.drain(worker)
    worker.wait_for_log(f"Sampling is paused: .*{complaint}")
    worker.wait_for_metric("toxsieve_samples_total", 100, outcome="dropped")
    assert deployment.ids() == list(range(100))
    assert deployment.client.size(deployment.samples) == 0

"""What a round may and may not learn from."""

import json
import time

import msgspec
import numpy as np
import pytest

from tests.support import community, corpus
from toxsieve.errors import SettingsError
from toxsieve.kafka import hash_author
from toxsieve.records import Sample
from toxsieve.settings import BrokerSettings, ColumnSettings, LabelSettings, LearningSettings
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.data.counterexamples import counterexamples
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.gate.probes import probes
from toxsieve_trainer.retrain.forgotten import Forgotten, forget
from toxsieve_trainer.retrain.gather import Sources
from toxsieve_trainer.retrain.lessons import MOST_PSEUDO_SHARE, Lesson, capped
from toxsieve_trainer.retrain.material import divide
from toxsieve_trainer.retrain.stream import StreamRow, thin

LOADER = Loader(ColumnSettings(), LabelSettings())
KEY = b"k" * 32
COMMENTS = community.comments(1_500, seed=1)


def row(text, author=None):
    return StreamRow(None, text, author, True, text, False)


def test_near_duplicates_collapse_and_different_comments_stay():
    spam = "Everybody in this town knows that the mayor is a wonderful clown and should be thanked"
    flood = [row(f"{spam} {number}") for number in range(300)]
    kept = thin([*flood, *(row(text) for text, _ in COMMENTS[:300]), row("?!"), row("?!")])
    assert sum(each.text.startswith(spam) for each in kept) <= 10
    assert len(kept) > 270


def test_no_author_has_much_of_the_stream():
    rows = [row(text, "flood" if n % 4 == 0 else f"u{n}") for n, (text, _) in enumerate(COMMENTS)]
    assert sum(each.author == "flood" for each in thin(rows)) == 3
    anonymous = [each if each.author == "flood" else row(each.text) for each in rows]
    kept = thin(anonymous)
    assert 0 < sum(each.author == "flood" for each in kept) < 0.03 * len(kept)


def test_pseudo_labels_have_a_bounded_share_of_the_loss():
    pseudo = Lesson.labelled(counterexamples(1_000, seed=0))
    weight = capped(pseudo, other_weight=30).rows.weight.sum()
    assert weight / (weight + 30) == pytest.approx(MOST_PSEUDO_SHARE)
    assert capped(pseudo, other_weight=5_000).rows.weight.sum() == 1_000


def test_a_text_has_one_use_in_every_round_and_probes_have_none(tmp_path):
    probe = probes()[0].text
    rounds = []
    for number, (labels, stream) in enumerate([(COMMENTS[:600], COMMENTS), (COMMENTS, [])]):
        file = corpus.write_csv(
            tmp_path / f"{number}.csv", ["text", "toxic"], [*labels, (probe, 1)]
        )
        rows = [row(text) for text, _ in [*stream, (probe, 1)]]
        rounds.append(divide(rows, LOADER.labelled([file]), LOADER.labelled([file])))
    trained = {t for m in rounds for t in [*m.stream, *m.people.training.texts, *m.replay.texts]}
    judged = {text for m in rounds for text in [*m.traffic, *m.people.gate.texts]}
    assert len(judged) > 150
    assert not trained & (judged | {probe})
    assert not set(rounds[0].stream) & {text for text, _ in COMMENTS[:600]}


def sources(broker=None, topic="t", **files):
    learning = LearningSettings(samples_topic=f"{topic}-s", feedback_topic=f"{topic}-f")
    named = (files.get(name, []) for name in ("stream", "labelled", "replay"))
    return Sources(*named, LOADER, BrokerSettings(brokers=broker and broker.address), learning)


def test_forgotten_rows_are_left_out_of_files_and_no_name_is_stored(tmp_path):
    registry = Registry(tmp_path / "registry", create=True)
    forget(registry, ["007"], ["Mallory"])
    lines = [("007", "one", "ann", 1), ("7", "two", "Mallory", 0), ("8", "three", "ann", 0)]
    file = corpus.write_csv(tmp_path / "a.csv", ["id", "text", "author", "toxic"], lines)
    found = sources(stream=[file], labelled=[file], replay=[file])
    forgotten = Forgotten.read(registry, None)
    assert [each.text for each in found.stream(forgotten)] == ["three"]
    assert list(found.labelled(forgotten).texts) == list(found.replay(forgotten).texts) == ["three"]
    assert "Mallory" not in repr(list(registry.folder.rglob("*")))


def test_kafkas_rows_expire_are_forgotten_and_are_corrected(deployment, tmp_path, caplog):
    def sample(comment_id, author, days_old=0):
        fields = {"first": 0.5, "ensemble": 0.5, "escalated": True, "audited": False, "model": "m"}
        at, author = time.time() - days_old * 86_400, hash_author(KEY, author)
        made = Sample(id=comment_id, time=at, text=f"text {comment_id}", author=author, **fields)
        return None, msgspec.json.encode(made)

    def feedback(name, toxic, **more):
        return name.encode(), json.dumps(
            {"id": name, "text": name, "toxic": toxic, **more}
        ).encode()

    client, topic = deployment.client, deployment.group

    samples = [sample(1, "ann"), sample(2, "ann", 15), sample(3, "Mallory"), sample(4, "ann")]
    client.produce(f"{topic}-s", [*samples, (None, b"\xff")])
    client.produce(
        f"{topic}-f",
        [
            *[
                feedback("changed", True),
                feedback("changed", False),
                feedback("kept", "yes", threat=1),
            ],
            *[
                feedback("withdrawn", 1),
                (b"withdrawn", None),
                feedback("hers", 1, author="Mallory"),
            ],
            *[feedback("secret", "perhaps"), (None, b"[secret")],
        ],
    )
    registry = Registry(tmp_path, create=True)
    forget(registry, ["4"], ["Mallory"])
    found, forgotten = sources(client, topic), Forgotten.read(registry, KEY)
    assert [each.id for each in found.stream(forgotten)] == [1]
    labels = found.labelled(forgotten)
    assert dict(zip(labels.texts, labels.toxic, strict=True)) == {"changed": False, "kept": True}
    assert np.nansum(labels.targets[:, 1:]) == 1
    assert "skipped 1 records" in caplog.text
    assert "secret" not in caplog.text
    with pytest.raises(SettingsError, match="author key"):
        found.stream(Forgotten.read(registry, None))

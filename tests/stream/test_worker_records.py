"""What a real worker makes of each kind of record."""

import json
import random
import re
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase

from tests.support.worker import comment
from toxsieve.records import LABELS
from toxsieve.scoring import live
from toxsieve.scoring import metrics as verdict_metrics
from toxsieve.scoring.histogram import BulkHistogram
from toxsieve.stream import metrics

KIND = "Thank you, that was a helpful and well written article."
RUDE = "You are a stupid idiot and a pathetic moron."

UNREADABLE = {
    b'{"text": "caf\xe9 secret"}': "invalid_utf8",
    b'{"text": "secret': "invalid_json",
    b'{"text": "secret", "a": ' + b"[" * 50_000 + b"]" * 50_000 + b"}": "nested_too_deep",
    b'["secret"]': "not_an_object",
    b'{"body": "secret"}': "missing_text",
    b'{"text": ["secret"]}': "text_not_a_string",
    b'{"text": "secret", "id": "' + b"9" * 900_000 + b'"}': "id_too_long",
}


def test_each_readable_comment_gets_a_verdict_under_its_key(deployment):
    rude = json.dumps(RUDE).encode()
    deployment.send(
        [
            comment("kind", KIND, key=b"a"),
            comment(7, RUDE, key=b"b"),
            comment("empty", ""),
            comment("long", "a " * 50_001),
            (b"\xff\xfe", b'{"text": %s}' % rude),
            (None, b'\xef\xbb\xbf{"id": "bom", "karma": NaN, "text": %s}' % rude),
            comment("cut", RUDE + " \ud83d"),
        ]
    )
    deployment.drain(deployment.start_worker())

    verdicts = {verdict["id"]: verdict for verdict in deployment.verdicts()}
    assert {name for name in verdicts if verdicts[name]["flagged"]} == {7, "fffe", "bom", "cut"}
    assert verdicts["kind"]["action"] == "allow"
    assert tuple(verdicts["kind"]["scores"]) == LABELS
    for name, reason in {"empty": "empty", "long": "too_long"}.items():
        assert (verdicts[name]["action"], verdicts[name]["reason"]) == ("unscored", reason)
    keys = {json.loads(m.value())["id"]: m.key() for m in deployment.client.read(deployment.flags)}
    assert (keys[7], keys["fffe"], keys["bom"]) == (b"b", b"\xff\xfe", None)


def test_unreadable_records_are_dead_lettered_and_their_neighbours_scored(deployment):
    records = [(b"deleted", None)]
    for number, value in enumerate(UNREADABLE):
        records += [(b"bad", value), comment(number, KIND + " secret")]
    deployment.send(records, partition=1, headers={"trace": b"t1"})
    worker = deployment.start_worker("--metrics-port=0")
    deployment.drain(worker)

    assert [verdict["id"] for verdict in deployment.verdicts()] == list(range(len(UNREADABLE)))
    letters = {m.value(): m for m in deployment.client.read(deployment.dead_letters)}
    assert letters.keys() == UNREADABLE.keys()
    for number, (value, cause) in enumerate(UNREADABLE.items()):
        assert letters[value].key() == b"bad"
        assert dict(letters[value].headers()) == {
            "trace": b"t1",
            "toxsieve.cause": cause.encode(),
            "toxsieve.origin": f"{deployment.comments}:1:{2 * number + 1}".encode(),
        }
        assert worker.metric("toxsieve_dead_letters_total", cause=cause) == 1
    assert worker.metric("toxsieve_comments_total", action="allow") == len(UNREADABLE)
    assert worker.metric("toxsieve_tombstones_total") == 1
    assert worker.metric("toxsieve_assigned_partitions") == 4
    assert "secret" not in worker.log() + worker.metrics_page()


def test_flagged_verdicts_can_be_explained(deployment):
    deployment.send([comment(0, "Nice map. You are a stupid idiot."), comment(1, "Nice map.")])
    deployment.drain(deployment.start_worker("--explain"))
    rude, kind = sorted(deployment.verdicts(), key=lambda verdict: verdict["id"])
    assert [(s["start"], s["flagged"]) for s in rude["sentences"]] == [(0, False), (10, True)]
    assert "sentences" not in kind


def test_dotted_fields_and_only_flagged(deployment):
    texts = {"kind": KIND, "rude": RUDE, "empty": ""}
    deployment.send(
        (None, json.dumps({"after": {"pk": name, "body": text}}).encode())
        for name, text in texts.items()
    )
    flags = ["--id-field=after.pk", "--text-field=after.body", "--only-flagged"]
    deployment.drain(deployment.start_worker(*flags))
    assert sorted(verdict["id"] for verdict in deployment.verdicts()) == ["empty", "rude"]


def test_a_record_at_the_brokers_size_limit_is_dead_lettered_whole(deployment, needs_real_kafka):
    noise = random.Random(0).randbytes(2**20 - 70)
    deployment.send([(None, noise)])
    deployment.drain(deployment.start_worker())
    assert [m.value() for m in deployment.client.read(deployment.dead_letters)] == [noise]
    assert deployment.client.topics()[deployment.flags] == 4


def test_a_dead_letter_too_large_for_its_topic_arrives_in_parts(deployment, needs_real_kafka):
    deployment.client.create_topic(deployment.dead_letters, 1, {"max.message.bytes": "100000"})
    key, value = random.Random(0).randbytes(150_000), random.Random(1).randbytes(500_001)
    deployment.send([(key, value), (None, b"small"), comment("next", KIND)], partition=0)
    deployment.drain(deployment.start_worker())

    whole, parts = [], {b"key": b"", b"value": b""}
    for letter in deployment.client.read(deployment.dead_letters):
        if place := dict(letter.headers()).get("toxsieve.part"):
            name, start = re.fullmatch(rb"(\w+) (\d+)-\d+/\d+", place).groups()
            assert int(start) == len(parts[name])
            parts[name] += letter.value()
        else:
            whole.append(letter.value())
    assert parts == {b"key": key, b"value": value}
    assert whole == [b"small"]
    assert [verdict["id"] for verdict in deployment.verdicts()] == ["next"]


def test_the_docs_list_exactly_the_metrics_that_exist():
    docs = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    documented = set(re.findall(r"^\| `(toxsieve_\w+?)(?:_total|_info)?`", docs, re.MULTILINE))
    values = [each for part in (metrics, verdict_metrics, live) for each in vars(part).values()]
    declared = {
        value.collect()[0].name
        for value in values
        if isinstance(value, MetricWrapperBase | BulkHistogram)
    }
    assert documented == declared


def test_a_comments_community_picks_its_policy(deployment, tmp_path):
    (tmp_path / "policy.toml").write_text("[communities.children.toxicity]\nreview = 0.0\n")
    deployment.send(
        (None, json.dumps({"id": name, "text": KIND, "board": {"name": name}}).encode())
        for name in ("children", "news")
    )
    flags = [f"--policy={tmp_path / 'policy.toml'}", "--community-field=board.name"]
    deployment.drain(deployment.start_worker(*flags))
    assert [verdict["id"] for verdict in deployment.verdicts() if verdict["flagged"]] == [
        "children"
    ]

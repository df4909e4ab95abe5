"""Floods of dead letters, and the commands that diagnose and mend them."""

import asyncio
import json
import random

import pytest

from tests.support.worker import PLAIN, backlog
from toxsieve.errors import InputError
from toxsieve.stream.flood import FloodGuard


def misnamed(numbers, text=PLAIN):
    return [(b"k%d" % n, json.dumps({"id": n, "body": text}).encode()) for n in numbers]


def admitting(earlier=()):
    async def recall():
        return earlier

    guard = FloodGuard(0.5, recall)
    return lambda verdicts, causes: asyncio.run(guard.admit(verdicts, causes))


def test_a_few_malformed_records_or_a_steady_minority_never_stop_the_worker():
    admit = admitting()
    admit(0, ["invalid_json"] * 99)
    admit(5000, [])
    admit(3000, ["invalid_json"] * 2000)
    for _ in range(200):
        admit(6, ["invalid_json"] * 4)
    admit(1000, [])
    with pytest.raises(InputError, match="mostly for missing_text: check --text-field"):
        for _ in range(501):
            admit(0, ["missing_text"])


def test_a_flood_that_is_over_does_not_count_against_a_stray_record():
    admit = admitting(earlier=["missing_text"] * 1000)
    admit(20, [])
    admit(0, ["invalid_json"])
    with pytest.raises(InputError):
        admit(0, ["missing_text"] * 20)


def test_nor_does_it_when_the_stray_record_is_the_first_after_a_start():
    admit = admitting(earlier=["missing_text"] * 600 + [None] * 400)
    admit(0, ["invalid_json"])
    with pytest.raises(InputError):
        admit(0, ["missing_text"] * 20)


def test_restarts_in_a_flood_after_good_records_publish_no_dead_letter_twice(deployment):
    deployment.send(backlog(range(1000)))
    worker = deployment.start_worker()
    deployment.drain(worker)
    assert worker.terminate() == 0
    deployment.send(misnamed(range(3000)), partition=1)
    for _ in range(2):
        assert deployment.start_worker().exit_status() == 1
        assert 0 < deployment.client.size(deployment.dead_letters) == deployment.committed() - 1000
    assert deployment.committed() <= 1500


def test_restarting_passes_no_more_of_a_flood_until_the_setting_is_mended(deployment):
    deployment.send(misnamed(range(99)))
    worker = deployment.start_worker()
    deployment.drain(worker)
    assert worker.terminate() == 0

    deployment.send([(None, b"never JSON")])
    restarted = deployment.start_worker()
    assert restarted.exit_status() == 1
    assert "100 of the last 100 records" in restarted.log().splitlines()[-1]
    assert deployment.committed() == deployment.client.size(deployment.dead_letters) == 99

    deployment.drain(deployment.start_worker("--text-field=body"))
    assert deployment.client.size(deployment.dead_letters) == 100


def test_a_wrong_field_name_is_found_by_check_and_stops_the_worker(deployment):
    deployment.send(misnamed(range(2000)))
    status, report = deployment.run("check")
    assert status == 1
    (failure,) = [line for line in report.splitlines() if not line.startswith("ok ")]
    assert failure.endswith("mostly for missing_text: check --text-field")
    assert deployment.flags not in deployment.client.topics()

    worker = deployment.start_worker()
    assert worker.exit_status() == 1
    assert "check --text-field" in worker.log().splitlines()[-1]
    assert deployment.committed() <= deployment.client.size(deployment.dead_letters) < 100

    assert deployment.run("check", "--text-field=body")[0] == 0


def test_check_names_every_fault_at_once(deployment, tmp_path):
    status, report = deployment.run("check", f"--registry={tmp_path}/none", "--input-topic=typo")
    failures = [line for line in report.splitlines() if line.startswith("FAIL")]
    assert status == 1
    assert ["does not exist" in line for line in failures] == [True, True]


def test_replay_sends_back_what_can_now_be_read_and_only_once(deployment, needs_real_kafka):
    deployment.client.create_topic(deployment.dead_letters, 1, {"max.message.bytes": "20000"})
    in_parts = misnamed([20], random.Random(0).randbytes(60_000).hex())
    records = [*misnamed(range(20)), *in_parts, (None, b"never JSON"), *backlog([21])]
    deployment.send(records, partition=3, headers={"trace": b"t1"})
    worker = deployment.start_worker()
    deployment.drain(worker)
    assert worker.terminate() == 0
    # As after a crash before the commit.
    repeated = next(iter(deployment.client.read(deployment.dead_letters)))
    copy = [(repeated.key(), repeated.value())]
    deployment.client.produce(deployment.dead_letters, copy, headers=repeated.headers())

    def replay(*flags):
        status, report = deployment.run("replay", *flags)
        assert status == 0
        return report

    assert replay().startswith("Sent 0 ")
    assert replay("--text-field=body", "--dry-run").startswith("Would send 21 ")
    assert replay("--text-field=body").splitlines()[1:] == ["Left 1: invalid_json."]
    assert replay("--text-field=body").startswith("Sent 0 ")

    sent_back = list(deployment.client.read(deployment.comments))[len(records) :]
    assert [(each.key(), each.value()) for each in sent_back] == records[:21]
    assert {each.partition() for each in sent_back} == {3}
    assert sent_back[0].headers() == [("trace", b"t1")]
    deployment.drain(deployment.start_worker("--text-field=body"))
    assert deployment.ids() == list(range(22))

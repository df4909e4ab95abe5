"""Real workers that are killed, stopped, joined by others and overfed."""

import json
import sys
from collections import defaultdict
from contextlib import closing

import pytest

from tests.support.client import Client
from tests.support.worker import Deployment, comment
from toxsieve.demo.broker import embedded_broker

TEXT = "Thanks for the report on the new bridge, which I cross on most days of the week."
SHORT_SESSION = "--session-timeout-ms=3000"


def backlog(count):
    return (comment(number, TEXT, key=b"thread-%d" % (number % 50)) for number in range(count))


def ids(deployment):
    return sorted(verdict["id"] for verdict in deployment.verdicts())


def wait_for_more_verdicts(deployment, worker, count):
    wanted = deployment.client.size(deployment.flags) + count
    worker.wait_until(lambda: deployment.client.size(deployment.flags) >= wanted, "more verdicts")


def test_every_comment_has_a_verdict_after_two_sigkills(deployment):
    deployment.send(backlog(20_000))
    for _ in range(2):
        # Small batches slow the worker, so that each kill lands in the midst of the backlog.
        worker = deployment.start_worker(SHORT_SESSION, "--batch-size=2")
        before = deployment.committed()
        worker.wait_until(lambda: deployment.committed() > before, "a commit")  # noqa: B023
        worker.kill()
        assert deployment.committed() < 20_000
    deployment.drain(deployment.start_worker(SHORT_SESSION))
    assert set(ids(deployment)) == set(range(20_000))


def test_sigterm_commits_exactly_what_was_published(deployment):
    deployment.send(backlog(20_000))
    worker = deployment.start_worker("--batch-size=8")
    wait_for_more_verdicts(deployment, worker, 500)
    assert worker.terminate() == 0
    assert deployment.committed() == len(ids(deployment)) < 20_000
    assert all(" INFO " in line for line in worker.log().splitlines())


def test_a_worker_joining_and_one_leaving_repeat_nothing(deployment, needs_real_kafka):
    first = deployment.start_worker("--batch-size=8")
    first.wait_for_log("Reading 4 partitions")
    second = deployment.start_worker("--batch-size=8")
    sent = 0

    def keep_busy():
        nonlocal sent
        if sent - deployment.client.size(deployment.flags) < 3000:
            deployment.send(comment(n, TEXT, key=b"%d" % n) for n in range(sent, sent + 3000))
            sent += 3000

    second.wait_until(lambda: keep_busy() or "Reading 2 partitions" in second.log(), "it joined")
    wait_for_more_verdicts(deployment, second, 100)
    keep_busy()
    assert first.terminate() == 0
    deployment.drain(second)
    assert ids(deployment) == list(range(sent))


def test_a_slow_comment_is_not_overtaken_by_its_own_edits(deployment):
    slow = " ".join(f"paragraph {number} of a long essay" for number in range(300))
    deployment.send(
        comment(number, slow if number % 40 == 0 else "Fine.", key=b"thread-%d" % (number % 5))
        for number in range(400)
    )
    deployment.drain(deployment.start_worker("--batch-size=3"))
    by_key = defaultdict(list)
    for message in deployment.client.read(deployment.flags):
        by_key[message.key()].append(json.loads(message.value())["id"])
    assert by_key == {b"thread-%d" % n: list(range(n, 400, 5)) for n in range(5)}


def test_a_refused_verdict_ends_the_worker_with_nothing_committed(deployment, needs_real_kafka):
    deployment.client.create_topic(deployment.flags, 1, {"max.message.bytes": "100"})
    deployment.send(backlog(10))
    worker = deployment.start_worker()
    assert worker.exit_status() == 1
    assert f"refused a write to the topic '{deployment.flags}'" in worker.log().splitlines()[-1]
    assert "Traceback" not in worker.log()
    assert deployment.committed() == 0


def test_a_lost_broker_is_reported_and_does_not_hold_up_sigterm(tmp_path):
    # The worker is started inside the broker's life and stopped after it.
    broker = embedded_broker()
    with closing(Deployment(Client(broker.__enter__()), tmp_path)) as deployment:
        deployment.send(backlog(20_000))
        worker = deployment.start_worker("--batch-size=2")
        wait_for_more_verdicts(deployment, worker, 100)
        broker.__exit__(None, None, None)
        worker.wait_for_log("Cannot reach Kafka")
        assert worker.terminate() == 0
        assert all(" INFO " in line or " WARNING " in line for line in worker.log().splitlines())


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_compressed_backlog_of_a_gigabyte_is_not_read_into_memory(deployment, needs_real_kafka):
    padded = json.dumps({"text": "Fine.", "attachment": "x" * 2_000_000}).encode()
    for _ in range(10):
        deployment.send([(None, padded)] * 50, config={"compression.type": "zstd"})
    worker = deployment.start_worker()
    deployment.drain(worker)
    assert worker.peak_memory() < 600e6

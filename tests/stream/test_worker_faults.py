"""Real workers that are killed, stopped, joined by others and overfed."""

import json
import signal
import sys
import time
from collections import defaultdict
from contextlib import closing

import pytest

from tests.support.client import Client
from tests.support.rigged import ALWAYS_RAISES, BREAKS, RAISES_ONCE, STALLS
from tests.support.worker import PLAIN, RIGGED, Deployment, backlog, comment
from toxsieve.demo.broker import embedded_broker
from toxsieve.scoring.parallel import usable_cores

SHORT_SESSION = "--session-timeout-ms=3000"


def test_every_comment_has_a_verdict_after_two_sigkills(deployment):
    deployment.send(backlog(range(20_000)))
    for _ in range(2):
        # Small batches slow the worker, so that each kill lands in the midst of the backlog.
        worker = deployment.start_worker(SHORT_SESSION, "--batch-size=2")
        before = deployment.committed()
        worker.wait_until(lambda: deployment.committed() > before, "a commit")  # noqa: B023
        worker.kill()
        assert deployment.committed() < 20_000
    deployment.drain(deployment.start_worker(SHORT_SESSION))
    assert set(deployment.ids()) == set(range(20_000))


def test_sigterm_commits_exactly_what_was_published(deployment):
    deployment.send(backlog(range(20_000)))
    worker = deployment.start_worker("--batch-size=8")
    deployment.wait_for_verdicts(worker, 500)
    assert worker.terminate() == 0
    assert deployment.committed() == len(deployment.ids()) < 20_000
    assert all(" INFO " in line for line in worker.log().splitlines())


def test_a_worker_joining_and_one_leaving_repeat_nothing(deployment, needs_real_kafka):
    first = deployment.start_worker("--batch-size=8")
    first.wait_for_log("Reading 4 partitions")
    second = deployment.start_worker("--batch-size=8")
    sent = 0

    def keep_busy():
        nonlocal sent
        if sent - deployment.client.size(deployment.flags) < 3000:
            deployment.send(comment(n, PLAIN, key=b"%d" % n) for n in range(sent, sent + 3000))
            sent += 3000

    second.wait_until(lambda: keep_busy() or "Reading 2 partitions" in second.log(), "it joined")
    joined_at = sent
    second.wait_until(lambda: keep_busy() or sent > joined_at + 3000, "both worked")
    keep_busy()
    assert first.terminate() == 0
    deployment.drain(second)
    assert deployment.ids() == list(range(sent))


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
    deployment.send(backlog(range(10)))
    worker = deployment.start_worker()
    assert worker.exit_status() == 1
    assert f"refused a write to the topic '{deployment.flags}'" in worker.log().splitlines()[-1]
    assert "Traceback" not in worker.log()
    assert deployment.committed() == 0


def test_a_lost_broker_is_reported_and_does_not_hold_up_sigterm(tmp_path):
    # The worker is started inside the broker's life and stopped after it.
    broker = embedded_broker()
    with closing(Deployment(Client(broker.__enter__()), tmp_path)) as deployment:
        deployment.send(backlog(range(20_000)))
        worker = deployment.start_worker("--batch-size=2")
        deployment.wait_for_verdicts(worker, 100)
        broker.__exit__(None, None, None)
        worker.wait_for_log("Cannot reach Kafka")
        signalled = time.monotonic()
        assert worker.terminate() == 0
        assert time.monotonic() - signalled < 10
        assert all(" INFO " in line or " WARNING " in line for line in worker.log().splitlines())


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_compressed_backlog_of_a_gigabyte_is_not_read_into_memory(deployment, needs_real_kafka):
    padded = json.dumps({"text": "Fine.", "attachment": "x" * 2_000_000}).encode()
    for _ in range(10):
        deployment.send([(None, padded)] * 50, config={"compression.type": "zstd"})
    worker = deployment.start_worker()
    deployment.drain(worker)
    assert worker.peak_memory() < 600e6


def test_a_frozen_worker_is_replaced_and_adds_no_stale_verdict_when_resumed(
    deployment, needs_real_kafka
):
    deployment.send(backlog(range(8000)))
    frozen = deployment.start_worker(SHORT_SESSION, "--batch-size=2")
    deployment.wait_for_verdicts(frozen, 100)
    frozen.process.send_signal(signal.SIGSTOP)
    assert deployment.committed() < 8000
    other = deployment.start_worker(SHORT_SESSION)
    deployment.drain(other)
    before = len(deployment.ids())

    frozen.process.send_signal(signal.SIGCONT)
    frozen.wait_for_log("Reading 2 partitions")
    # Only batches that it had already handed to its producer may still go out.
    assert len(deployment.ids()) - before <= 2 * 3 * usable_cores()
    deployment.send(backlog(range(8000, 9000)))
    deployment.drain(frozen)
    assert set(deployment.ids()) == set(range(9000))


def test_a_stalled_batch_holds_back_the_commit_and_fails_the_health_check(deployment):
    deployment.send(
        [*backlog(range(10)), comment(10, STALLS), *backlog(range(11, 99))], partition=0
    )
    flags = [SHORT_SESSION, "--batch-size=1", "--stall-seconds=5", "--metrics-port=0"]
    worker = deployment.start_worker(*flags, program=RIGGED)
    worker.wait_until(lambda: deployment.committed() == 10, "the first ten were committed")
    worker.wait_until(lambda: worker.get("/healthz")[0] == 503, "it was unhealthy")
    worker.wait_for_metric("toxsieve_lag_records", 89, partition="0")
    worker.kill()
    assert (deployment.committed(), deployment.ids()) == (10, list(range(10)))
    deployment.drain(deployment.start_worker())
    assert deployment.ids() == list(range(99))


def test_a_comment_that_fails_the_model_is_isolated_and_a_broken_model_stops_the_worker(deployment):
    special = {20: RAISES_ONCE, 70: ALWAYS_RAISES}
    deployment.send((comment(n, special.get(n, PLAIN)) for n in range(100)), partition=0)
    worker = deployment.start_worker(program=RIGGED)
    deployment.drain(worker)
    deployment.send([comment(100, BREAKS)], partition=0)
    assert worker.exit_status() == 1

    assert deployment.ids() == [number for number in range(100) if number != 70]
    (letter,) = deployment.client.read(deployment.dead_letters)
    assert letter.value() == comment(70, ALWAYS_RAISES)[1]
    assert dict(letter.headers())["toxsieve.cause"] == b"model_error"
    assert deployment.committed() == 100
    assert "has stopped working" in worker.log().splitlines()[-1]
    assert "private" not in worker.log()

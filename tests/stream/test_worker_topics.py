"""Input topics as they come: compressed, transactional, compacted, growing, expiring."""

import json
import socket

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.support.client import PATIENCE_SECONDS, wait_until
from tests.support.worker import PLAIN, backlog, comment
from toxsieve.errors import BrokerError
from toxsieve.kafka import read_topic
from toxsieve.settings import BrokerSettings

pytestmark = pytest.mark.usefixtures("needs_real_kafka")


def transact(deployment, *transactions):
    """Each is its ids, and whether it commits."""
    producer = Producer(deployment.client.config | {"transactional.id": deployment.group})
    producer.init_transactions(PATIENCE_SECONDS)
    for numbers, commits in transactions:
        producer.begin_transaction()
        for key, value in backlog(numbers):
            producer.produce(deployment.comments, value, key)
        producer.flush(PATIENCE_SECONDS)
        (producer.commit_transaction if commits else producer.abort_transaction)(PATIENCE_SECONDS)


def read_ids(deployment, **where):
    settings = BrokerSettings(brokers=deployment.client.address)
    records = read_topic(settings, deployment.comments, **where)
    return (record.value and json.loads(record.value)["id"] for record in records)


def test_every_codec_is_read_aborted_records_are_not_and_no_lag_is_left(deployment):
    for place, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        numbers = range(100 * place, 100 * place + 100)
        deployment.send(backlog(numbers), config={"compression.type": codec})
    transact(
        deployment, (range(900, 950), False), (range(400, 500), True), (range(950, 999), False)
    )
    worker = deployment.start_worker("--metrics-port=0")
    deployment.drain(worker)
    assert deployment.ids() == sorted(read_ids(deployment)) == list(range(500))
    worker.wait_until(lambda: "toxsieve_lag_records{" in worker.metrics_page(), "lag was measured")
    worker.wait_until(lambda: worker.metric("toxsieve_lag_records") == 0, "there was no lag")


def test_a_compacted_topic_is_read_across_its_gaps(deployment):
    deployment.comments += "-compacted"
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    deployment.client.create_topic(deployment.comments, 1, eager)
    deployment.send([*backlog(range(500)), (b"thread-0", None)])

    def compacted():
        deployment.send([(b"roll", None)])  # Only closed segments are compacted.
        return sum(1 for each in deployment.client.read(deployment.comments) if each.value()) == 49

    wait_until(compacted, "compaction")
    deployment.drain(deployment.start_worker())
    assert deployment.ids() == list(range(451, 500))


def test_added_partitions_are_read_from_their_start(deployment):
    worker = deployment.start_worker()
    worker.wait_for_log("Reading 4 partitions")
    client = deployment.client
    (added,) = client.admin.create_partitions([NewPartitions(deployment.comments, 6)]).values()
    added.result(PATIENCE_SECONDS)
    wait_until(lambda: client.topics()[deployment.comments] == 6, "the new partitions")
    deployment.send(backlog(range(100)), partition=5)
    deployment.drain(worker)
    assert deployment.ids() == list(range(100))


def test_records_that_expired_unread_are_counted_and_logged(deployment):
    deployment.send(backlog(range(10)), partition=2)
    worker = deployment.start_worker()
    deployment.drain(worker)
    assert worker.terminate() == 0
    deployment.send(backlog(range(10, 100)), partition=2)
    expired = [TopicPartition(deployment.comments, 2, 40)]
    (deleted,) = deployment.client.admin.delete_records(expired).values()
    deleted.result(PATIENCE_SECONDS)

    worker = deployment.start_worker("--metrics-port=0", "--log-format=json")
    deployment.drain(worker)
    assert deployment.ids() == [*range(10), *range(40, 100)]
    assert worker.metric("toxsieve_expired_records_total") == 30
    assert worker.metric("toxsieve_offset_resets_total", reason="out_of_range") == 1
    (error,) = [e for e in map(json.loads, worker.log().splitlines()) if e["level"] == "error"]
    assert (error["event"], error["partition"], error["records"]) == ("offset_expired", 2, 30)


def test_reading_a_topic_spans_from_a_time_to_its_end_at_the_call(deployment):
    for second, record in enumerate([comment(0, PLAIN), comment(1, PLAIN), (b"gone", None)]):
        deployment.send([record], partition=0, timestamp=1_600_000_000_000 + 1000 * second)
    whole, recent = read_ids(deployment), read_ids(deployment, since=1_600_000_000.5)
    deployment.send([comment(3, PLAIN)], partition=0)
    assert (list(whole), list(recent)) == ([0, 1, None], [1, None])
    assert list(read_ids(deployment, since=4e9)) == []


def test_a_missing_topic_reads_as_empty_and_an_absent_broker_does_not(deployment):
    assert list(read_topic(BrokerSettings(brokers=deployment.client.address), "absent")) == []
    assert "absent" not in deployment.client.topics()
    with socket.socket() as closed, pytest.raises(BrokerError, match="cannot reach Kafka"):
        closed.bind(("127.0.0.1", 0))
        read_topic(BrokerSettings(brokers=f"127.0.0.1:{closed.getsockname()[1]}"), "absent")

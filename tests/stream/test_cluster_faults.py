"""A cluster of three real brokers that lose their leader, restart, and stop taking writes."""

from contextlib import closing

import pytest

from tests.support.client import Client
from tests.support.feeder import Feeder
from tests.support.kafka import kafka_cluster
from tests.support.worker import PLAIN, Deployment, backlog


@pytest.fixture
def cluster(needs_real_kafka):
    with kafka_cluster(3) as cluster:
        yield cluster


def test_nothing_is_lost_with_a_leader_or_the_whole_cluster(cluster, tmp_path):
    """One test, because a cluster is slow to start."""
    client = Client(cluster.address)
    with (
        closing(Deployment(client, tmp_path)) as site,
        closing(Deployment(client, tmp_path)) as stuck,
    ):
        client.create_topic(site.comments, 3)
        client.create_topic(stuck.comments, 1)
        client.create_topic(stuck.flags, 1, {"min.insync.replicas": "3"})
        worker = site.start_worker()
        feeder = Feeder(site, [PLAIN], rate=50)
        site.wait_for_verdicts(worker, 100)

        leader = client.admin.list_topics(site.flags).topics[site.flags].partitions[0].leader
        cluster.kill(leader)

        # With two brokers left, this worker's producer is refused for as long as it retries.
        stuck.send(backlog(range(10)))
        hopeless = stuck.start_worker("--stall-seconds=5")
        assert hopeless.exit_status() == 1
        assert "has not confirmed a write" in hopeless.log().splitlines()[-1]
        assert stuck.committed() == 0

        site.wait_for_verdicts(worker, 50)
        cluster.kill(*cluster.brokers)
        worker.wait_for_log("Cannot reach Kafka")
        cluster.start(0, 1, 2)
        worker.wait_for_log("Kafka is back")
        sent = feeder.stop()
        site.drain(worker)
        ids = site.ids()
        assert set(ids) == set(range(sent))
        # At worst it lost its group, and with it the second or two since its last commit.
        assert len(ids) - sent < 1000

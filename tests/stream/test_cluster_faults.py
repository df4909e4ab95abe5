"""A cluster of three real brokers that lose their leader, restart, and stop taking writes."""

from contextlib import closing

import pytest

from tests.support.client import Client
from tests.support.feeder import Feeder
from tests.support.kafka import kafka_cluster
from tests.support.ports import free_ports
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
        closing(Deployment(client, tmp_path)) as fragile,
    ):
        client.create_topic(site.comments, 3)
        client.create_topic(stuck.comments, 1)
        client.create_topic(stuck.flags, 1, {"min.insync.replicas": "3"})
        worker = site.start_worker()
        feeder = Feeder(site, [PLAIN], rate=50)
        site.wait_for_verdicts(worker, 100)

        leader = client.admin.list_topics(site.flags).topics[site.flags].partitions[0].leader
        survivor = (leader + 1) % 3
        # Each of this topic's partitions is on one broker alone.
        client.create_topic(fragile.comments, 2, replica_assignment=[[leader], [survivor]])
        client.create_topic(fragile.flags, 2)
        fragile.send(backlog([0]), partition=0)
        half_blind = fragile.start_worker("--metrics-port=0")
        fragile.drain(half_blind)
        cluster.kill(leader)

        half_blind.wait_for_metric("toxsieve_silent_partitions")
        half_blind.wait_for_log(r"Partitions \[0\] do not answer")
        fragile.send(backlog([1]), partition=1)
        half_blind.wait_for_metric("toxsieve_comments_total", 2)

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

        fragile.send(backlog([2]), partition=0)
        fragile.drain(half_blind)
        assert set(fragile.ids()) == {0, 1, 2}
        half_blind.wait_until(lambda: not half_blind.metric("toxsieve_silent_partitions"), "quiet")


def test_a_worker_whose_brokers_have_all_moved_exits_to_be_started_again(
    needs_real_kafka, tmp_path
):
    with kafka_cluster() as cluster:
        (port,) = free_ports(0)
        # The second address stands for a name that comes to point at the new place.
        client = Client(f"{cluster.address},127.0.0.1:{port}")
        with closing(Deployment(client, tmp_path)) as site:
            client.create_topic(site.comments, 1)
            site.send(backlog([0]))
            worker = site.start_worker("--stall-seconds=5")
            site.drain(worker)
            cluster.move(0, port)
            site.send(backlog([1]))
            assert worker.exit_status() == 1
            assert "new addresses" in worker.log().splitlines()[-1]
            site.drain(site.start_worker())
            assert site.ids() == [0, 1]

"""The broker that tests share: Apache Kafka, or the embedded one where Kafka cannot be had."""

import os
from contextlib import ExitStack, closing

import pytest

from tests.support.client import Client
from tests.support.kafka import KafkaUnavailable, real_kafka
from tests.support.worker import Deployment

WHY_NOT_KAFKA = pytest.StashKey[str]()


@pytest.fixture(scope="session")
def broker(pytestconfig):
    """A client of the shared broker."""
    with ExitStack() as stack:
        try:
            # A broker from `make kafka` saves starting one for each run.
            address = os.environ.get("TEST_KAFKA") or stack.enter_context(real_kafka())
        except KafkaUnavailable as error:
            if os.environ.get("CI") == "true":
                pytest.fail(f"CI needs real Kafka: {error}", pytrace=False)
            from toxsieve.demo.broker import embedded_broker

            pytestconfig.stash[WHY_NOT_KAFKA] = str(error)
            address = stack.enter_context(embedded_broker())
        yield Client(address)


@pytest.fixture
def needs_real_kafka(broker, pytestconfig):
    if WHY_NOT_KAFKA in pytestconfig.stash:
        pytest.skip("needs real Kafka")


@pytest.fixture
def deployment(broker, pytestconfig, tmp_path):
    """Fresh topic names. Only the input topic exists, with four partitions."""
    with closing(Deployment(broker, tmp_path)) as deployment:
        # The embedded broker cannot be asked for a topic: it makes one on first use.
        if WHY_NOT_KAFKA not in pytestconfig.stash:
            broker.create_topic(deployment.comments, partitions=4)
        yield deployment


def pytest_terminal_summary(terminalreporter, config):
    if WHY_NOT_KAFKA in config.stash:
        terminalreporter.section("real Kafka was not available", yellow=True)
        terminalreporter.line(config.stash[WHY_NOT_KAFKA])
        terminalreporter.line("Broker tests ran on the embedded broker. Left out:")
        for report in terminalreporter.stats.get("skipped", []):
            if "needs real Kafka" in str(report.longrepr):
                terminalreporter.line(f"  {report.nodeid}")

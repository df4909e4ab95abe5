"""TLS, mutual TLS and SASL against a real broker."""

import argparse
import json
import subprocess
import time
from contextlib import closing

import pytest
from confluent_kafka import admin

from tests.support.client import PATIENCE_SECONDS, Client
from tests.support.kafka import kafka_cluster
from tests.support.security import USER, Security
from tests.support.worker import TOXSIEVE, Deployment, backlog, default_environment
from toxsieve.errors import BrokerError, SettingsError
from toxsieve.kafka import read_topic
from toxsieve.settings import BrokerSettings

TRUST = "--tls-ca-file={0}/ca.pem"
CERTIFICATE = "--tls-cert-file={0}/client.pem --tls-key-file={0}/client.key"
LOGIN = f"--sasl-username={USER} --sasl-password-file={{0}}/password"
MUTUAL = f"{TRUST} {CERTIFICATE} --tls-key-password-file={{0}}/password"


class Secured:
    def __init__(self, cluster, security):
        self.client = Client(cluster.address)
        self.password = security.password
        self._addresses, self._folder = cluster.secured, security.folder

    def flags(self, listener, template):
        return [f"--brokers={self._addresses[listener]}", *template.format(self._folder).split()]

    def read(self, listener, template, topic="known"):
        return list(read_topic(resolve(*self.flags(listener, template)), topic))

    def deny(self, topic, operation):
        """Lets the SASL user do everything else with the topic."""
        rules = [
            admin.AclBinding("topic", topic, "literal", f"User:{USER}", "*", action, permission)
            for action, permission in [("all", "allow"), (operation, "deny")]
        ]
        for created in self.client.admin.create_acls(rules).values():
            created.result(PATIENCE_SECONDS)


def resolve(*flags):
    parser = argparse.ArgumentParser()
    parser.set_defaults(config=None)
    BrokerSettings.add_flags(parser)
    return BrokerSettings.resolve(parser.parse_args(flags))


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    security = Security(tmp_path_factory.mktemp("security"))
    with kafka_cluster(security=security) as cluster:
        secured = Secured(cluster, security)
        secured.client.create_topic("known", 1)
        secured.client.produce("known", backlog(range(3)))
        yield secured


@pytest.fixture
def secured(needs_real_kafka, request):
    return request.getfixturevalue("started")


@pytest.fixture
def site(secured, tmp_path):
    with closing(Deployment(secured.client, tmp_path)) as deployment:
        secured.client.create_topic(deployment.comments, 2)
        deployment.send(backlog(range(20)))
        yield deployment


@pytest.mark.parametrize(
    ("listener", "flags"),
    [
        ("TLS", TRUST),
        ("MUTUAL", MUTUAL),
        ("SASL", f"{TRUST} {LOGIN} --sasl-mechanism=PLAIN"),
        ("SASL", f"{TRUST} {LOGIN} --sasl-mechanism=SCRAM-SHA-256"),
        ("SASL", f"{TRUST} {LOGIN}"),
        ("CLEAR", f"{LOGIN} --security-protocol=SASL_PLAINTEXT"),
    ],
    ids=["tls", "mutual", "plain", "scram-256", "scram-512", "scram-without-tls"],
)
def test_the_worker_and_the_trainers_reader_join(secured, site, listener, flags):
    worker = site.start_worker(*secured.flags(listener, flags))
    site.drain(worker)
    assert len(secured.read(listener, flags, site.flags)) == 20
    assert secured.password not in worker.log()


@pytest.mark.parametrize(
    ("listener", "flags", "advice"),
    [
        ("TLS", "--tls-ca-file={0}/other-ca.pem", "certificate is not trusted"),
        ("TLS", "--security-protocol=SSL", "certificate is not trusted"),
        ("TLS", "", "check --security-protocol"),
        ("MUTUAL", TRUST, "client certificate"),
        ("SASL", f"{TRUST} {LOGIN} --sasl-username=other", "refused the SASL user or password"),
        ("SASL", TRUST, "check --security-protocol"),
        # A password is never sent without TLS unless that is asked for.
        ("CLEAR", LOGIN, "hung up on a SASL_SSL connection"),
        ("CLEAR", f"{LOGIN} --security-protocol=SASL_PLAINTEXT --sasl-mechanism=PLAIN", "offer"),
        ("MUTUAL", f"{TRUST} {CERTIFICATE}", "the key or its password is wrong"),
    ],
)
def test_a_refusal_says_what_to_mend(secured, listener, flags, advice):
    with pytest.raises((BrokerError, SettingsError), match=advice) as raised:
        secured.read(listener, flags)
    assert secured.password not in str(raised.value)


def test_the_trainers_command_joins(secured, site, tmp_path):
    sample = {"id": 1, "time": time.time(), "text": "A sampled comment.", "model": "m"}
    sample |= {"first": 0.4, "ensemble": 0.5, "escalated": True, "audited": True}
    secured.client.produce(site.comments, [(b"1", json.dumps(sample).encode())])
    command = [TOXSIEVE.with_name("trainer"), "review", f"--samples-topic={site.comments}"]
    command += secured.flags("SASL", f"{TRUST} {LOGIN}")
    subprocess.run(command, cwd=tmp_path, env=default_environment(), check=True)
    assert sample["text"] in (tmp_path / "review.csv").read_text()


def test_a_forbidden_topic_does_not_pass_for_an_empty_one(secured, site):
    secured.deny(site.comments, "all")
    with pytest.raises(BrokerError, match="does not let this user read"):
        secured.read("SASL", f"{TRUST} {LOGIN}", site.comments)


def test_a_forbidden_write_ends_the_worker_with_nothing_committed(secured, site):
    secured.client.create_topic(site.flags, 2)
    secured.deny(site.flags, "write")
    flags = secured.flags("SASL", f"{TRUST} --sasl-username={USER}")
    worker = site.start_worker(*flags, TOXSIEVE_SASL_PASSWORD=secured.password)
    assert worker.exit_status() == 1
    assert f"refused a write to the topic '{site.flags}'" in worker.log().splitlines()[-1]
    assert site.committed() == 0


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--sasl-username=u", "--sasl-password=hunter2"], "would show in the process list"),
        (["--sasl-username=u"], "SASL needs all of"),
        (["--tls-ca-file=ca.pem", "--security-protocol=PLAINTEXT"], "would ignore the TLS files"),
    ],
)
def test_unsafe_or_half_given_settings_are_refused(flags, complaint):
    with pytest.raises(SettingsError, match=complaint) as raised:
        resolve(*flags)
    assert "hunter2" not in str(raised.value)


def test_printed_settings_hide_their_secrets():
    assert "hunter2" not in repr(BrokerSettings(sasl_username="u", sasl_password="hunter2"))

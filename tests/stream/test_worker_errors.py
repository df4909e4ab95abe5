"""A worker that cannot start says why in one line."""

import socket
import subprocess

import pytest

from tests.support.client import PATIENCE_SECONDS
from tests.support.worker import TOXSIEVE, comment, default_environment
from toxsieve.snapshot.registry import Registry, open_snapshot


def only_line(worker):
    assert worker.exit_status() == 1
    (line,) = worker.log().splitlines()
    return line


def test_an_unreachable_broker(deployment):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        line = only_line(deployment.start_worker(f"--brokers={address}"))
    assert f"cannot reach Kafka at {address}" in line


def test_a_missing_topic_is_named_and_not_created(deployment):
    assert "'misspelt' does not exist" in only_line(
        deployment.start_worker("--input-topic=misspelt")
    )
    assert not {"misspelt", deployment.flags} & deployment.client.topics().keys()


def test_a_damaged_snapshot(deployment, tmp_path):
    registry, snapshot = Registry(tmp_path / "registry", create=True), open_snapshot(None)
    registry.publish(snapshot)
    registry.promote(snapshot.manifest.id)
    graph = min(registry.folder.rglob("*.onnx"))
    graph.write_bytes(graph.read_bytes()[:-1])
    line = only_line(deployment.start_worker(f"--registry={registry.folder}"))
    assert "damaged" in line
    assert graph.name in line


def test_a_metrics_port_in_use(deployment):
    deployment.send([comment(1, "Hello.")])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = only_line(deployment.start_worker(f"--metrics-port={port}"))
    assert f"cannot serve metrics on 127.0.0.1:{port}" in line


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "--brokers is required"),
        (["--brokers=kafka://127.0.0.1:0"], "--brokers is not valid"),
        (["--brokers=127.0.0.1:99999"], "--brokers is not valid"),
        (["--brokers=127.0.0.1:0", "--output-topic=comments"], "must differ"),
    ],
)
def test_a_wrong_setting(flags, complaint):
    result = subprocess.run(
        [TOXSIEVE, "worker", *flags],
        capture_output=True,
        text=True,
        env=default_environment(),
        timeout=PATIENCE_SECONDS,
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert complaint in line

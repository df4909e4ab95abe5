"""The deployments' own commands, run outside a container and scraped by a real Prometheus."""

import json
import math
import os
import re
from contextlib import suppress
from urllib.parse import urlencode

import pytest
import yaml

from tests.support.community import comments
from tests.support.ports import free_ports, http
from tests.support.programs import program
from tests.support.worker import ROOT, TOXSIEVE, comment
from toxsieve.snapshot.registry import Registry

DEPLOY = ROOT / "deploy"
ON_LOOPBACK = ["--metrics-host=127.0.0.1", "--metrics-port=0"]


def load(name):
    return next(yaml.safe_load_all((DEPLOY / name).read_text()))


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "registry", create=True).location


def start_prometheus(deployment, folder, targets):
    """With the deployed rules. Returns the server, and a function that asks it a query."""
    config = load("prometheus/prometheus.yml") | {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(DEPLOY / "prometheus/alerts.yml")],
        "scrape_configs": [{"job_name": "toxsieve", "static_configs": [{"targets": targets}]}],
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_ports(0)[0]}"
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    server = deployment.start([program("prometheus"), *flags, f"--web.listen-address={address}"])

    def query(expression):
        asked = urlencode({"query": expression.replace("$__rate_interval", "5m")})
        with suppress(OSError), http.open(f"http://{address}/api/v1/query?{asked}") as response:
            values = (float(each["value"][1]) for each in json.load(response)["data"]["result"])
            return list(filter(math.isfinite, values))
        return []

    return server, query


def test_every_dashboard_query_has_data_from_the_compose_services(
    deployment, needs_real_kafka, registry, tmp_path
):
    services = load("compose.yaml")["services"]
    pod = load("kubernetes/worker.yaml")["spec"]["template"]["spec"]["containers"][0]
    assert pod["args"] == services["worker"]["command"]
    shared = {"TOXSIEVE_REGISTRY": registry, "TOXSIEVE_LOG_FORMAT": "json"}
    sample_all = ["--sample-share=1", "--sample-rate=1000"]
    worker = deployment.start([TOXSIEVE, *pod["args"], *ON_LOOPBACK, *sample_all], **shared)
    deployment.send(comment(n, text) for n, (text, _) in enumerate(comments(1100, seed=0)))
    worker.wait_for_metric("toxsieve_samples_total", 1100, outcome="published")
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert worker.get(pod[probe]["httpGet"]["path"])[0] == 200

    command = [TOXSIEVE.with_name("trainer"), *services["trainer"]["command"], *ON_LOOPBACK]
    trainer = deployment.start(command, **shared)
    trainer.wait_for_metric("toxsieve_retrain_last_outcome")
    assert "the gate" in trainer.log()
    targets = [worker.status_address(), trainer.status_address()]
    prometheus, query = start_prometheus(deployment, tmp_path, targets)
    prometheus.wait_until(lambda: query("sum(up)") == [2], "both were scraped")
    deployment.send([comment(1100, "Hello."), (None, b"not JSON")])

    panels = json.loads((DEPLOY / "grafana/dashboards/toxsieve.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel["targets"]]
    # An alert is silent both when all is well and when it names a series that does not exist.
    rules = (DEPLOY / "prometheus/alerts.yml").read_text()
    for expression in [*expressions, *set(re.findall(r"toxsieve_\w+", rules))]:
        prometheus.wait_until(lambda asked=expression: query(asked), f"{expression} had data")
    assert query('ALERTS{alertstate="firing"}') == []
    assert {json.loads(line)["level"] for line in worker.log().splitlines()} == {"info"}


def test_the_cron_job_fails_only_when_the_round_does(deployment, registry):
    job = load("kubernetes/retrain.yaml")["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    command = [*job["containers"][0]["command"], *job["containers"][0]["args"]]
    variables = {
        "PATH": f"{TOXSIEVE.parent}{os.pathsep}{os.defpath}",
        "TOXSIEVE_REGISTRY": registry,
    }
    idle = deployment.start(command, **variables)
    wrong = deployment.start(command, **variables, TOXSIEVE_SAMPLE_DAYS="never")
    assert (idle.exit_status(), wrong.exit_status()) == (0, 1)
    assert "Nothing to do" in idle.log()

"""The files under deploy/, checked by their own tools with no container engine or cluster."""

import json
import re
import shlex
import subprocess
import tomllib

import kubernetes_validate
import pytest
import yaml
from dockerfile_parse import DockerfileParser

from tests.support.programs import program
from tests.support.worker import ROOT
from toxsieve.settings.base import declared, variable

DEPLOY = ROOT / "deploy"


def output(name, *arguments):
    result = subprocess.run([program(name), *arguments], capture_output=True, text=True, cwd=DEPLOY)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def stages():
    """Each stage's instructions, as (name, value)."""
    found = {}
    with (DEPLOY / "Dockerfile").open("rb") as file:
        for each in DockerfileParser(fileobj=file).structure:
            if each["instruction"] == "FROM":
                stage = found.setdefault(each["value"].split()[-1], [])
            elif each["instruction"] != "COMMENT":
                stage.append((each["instruction"], each["value"]))
    return found


def test_no_image_runs_as_root(stages):
    assert stages.keys() == {"base", "worker", "worker-gpu", "trainer"}
    assert all(int(dict(stages[name])["USER"]) > 0 for name in stages.keys() - {"base"})


def test_the_images_copy_and_install_only_what_exists(stages):
    steps = [step for stage in stages.values() for step in stage]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    let_in = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    copied = [path for name, value in steps if name == "COPY" for path in shlex.split(value)[:-1]]
    assert all((ROOT / path).exists() and f"!{path}" in let_in for path in copied)
    assert project["readme"] in copied
    extras = {
        e for _, v in steps for found in re.findall(r"\.\[(.+)\]", v) for e in found.split(",")
    }
    assert extras == project["optional-dependencies"].keys() - {"dev"}
    entry_points = {json.loads(value)[0] for name, value in steps if name == "ENTRYPOINT"}
    assert entry_points == project["scripts"].keys()


def test_the_compose_file_is_valid_and_publishes_on_loopback_only(stages):
    services = json.loads(output("docker-compose", "config", "--format=json"))["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert {each["build"]["target"] for each in services.values() if "build" in each} < set(stages)


def test_the_kubernetes_manifests_match_their_schemas():
    objects = {
        each["kind"]: each
        for each in yaml.safe_load_all(output("kubectl", "kustomize", "kubernetes"))
    }
    scaler = objects.pop("ScaledObject")["spec"]  # KEDA's, with no schema at hand.
    for each in objects.values():
        kubernetes_validate.validate(each, "1.34", strict=True)
    assert scaler["scaleTargetRef"]["name"] == objects["Deployment"]["metadata"]["name"]
    trigger, settings = scaler["triggers"][0]["metadata"], objects["ConfigMap"]["data"]
    assert [trigger[name] for name in ("bootstrapServers", "consumerGroup", "topic")] == [
        settings[variable(name)] for name in ("brokers", "group", "input_topic")
    ]


def test_every_variable_is_a_setting():
    text = "".join(path.read_text() for path in DEPLOY.rglob("*") if path.is_file())
    assert set(re.findall(r"(TOXSIEVE_\w+)[=:]", text)) <= set(map(variable, declared()))


def test_each_alert_passes_its_promtool_test_and_has_a_runbook_entry():
    output("promtool", "check", "config", "prometheus/prometheus.yml")
    output("promtool", "test", "rules", "prometheus/alerts.test.yml")

    def named(pattern, path):
        return set(re.findall(rf"{pattern} (Toxsieve\w+)", (ROOT / path).read_text()))

    alerts = named("alert:", "deploy/prometheus/alerts.yml")
    assert alerts == named("alertname:", "deploy/prometheus/alerts.test.yml")
    assert alerts == named("##", "docs/runbook.md")

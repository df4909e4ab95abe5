"""The built wheel, in a new environment outside the checkout."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import community, corpus
from tests.support.worker import default_environment

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("wheel")


@pytest.fixture(scope="module")
def run(home):
    """Runs a program of the new environment, in which no model can be downloaded."""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(home / "no-models")}

    def run(program, *arguments, **options):
        return subprocess.run(
            [home / "env/bin" / program, *arguments],
            cwd=home,
            env=default_environment() | offline,
            text=True,
            capture_output=True,
            **options,
        )

    subprocess.run([*UV, "build", "--wheel", f"--out-dir={home}", ROOT], check=True)
    subprocess.run([*UV, "venv", "--python", sys.executable, home / "env"], check=True)
    install = [*UV, "pip", "install", "--python", home / "env/bin/python"]
    # Without our pins, as a user's would be.
    subprocess.run([*install, *home.glob("*.whl")], check=True)
    return run


@pytest.fixture
def train_extra(home, run):
    """Borrows this environment's packages, which saves installing torch again."""
    (packages,) = home.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    yield
    (packages / "borrowed.pth").unlink()


def test_the_wheel_alone_runs_the_demo_and_scores_with_no_torch(run):
    assert run("python", "-c", "import torch").returncode == 1
    assert "the train extra is missing" in run("trainer", "snapshots").stderr
    verdict = json.loads(run("toxsieve", "score", "-", input="You idiot.\n").stdout)
    assert verdict["flagged"]
    demo = run("toxsieve", "demo")
    assert (demo.returncode, verdict["model"] in demo.stdout) == (0, True)
    # The server reads its page when it is imported.
    run("python", "-c", "import toxsieve.http", check=True)


def test_the_wheel_does_a_dry_run_on_a_stream_alone_and_leaves_nothing(home, run, train_extra):
    found = run("python", "-c", "import toxsieve_trainer as t; print(t.__file__)").stdout
    assert found.startswith(str(home))
    corpus.write_csv(home / "stream.csv", ["text", "x"], community.comments(900, seed=4))
    files = set(home.iterdir())
    done = run("trainer", "retrain", "--stream=stream.csv", "--dry-run")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "ok: the first stage's scores" in done.stdout
    assert "training transformer" not in done.stderr
    assert set(home.iterdir()) == files

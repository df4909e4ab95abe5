"""The built wheel, in a new environment outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.worker import default_environment

ROOT = Path(__file__).parents[2]


def test_the_wheel_alone_runs_the_demo_and_scores_with_no_torch(tmp_path):
    def run(*command, **options):
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=default_environment(),
            text=True,
            capture_output=True,
            **options,
        )

    uv, programs = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "env/bin"
    run(*uv, "build", "--wheel", "--out-dir=.", ROOT, check=True)
    run(*uv, "venv", "--python", sys.executable, "env", check=True)
    (wheel,) = tmp_path.glob("*.whl")
    pins = ROOT / "constraints.txt"
    run(*uv, "pip", "install", "--python", programs / "python", "-c", pins, wheel, check=True)

    assert run(programs / "python", "-c", "import torch").returncode == 1
    assert "the train extra is missing" in run(programs / "trainer", "snapshots").stderr
    verdict = json.loads(run(programs / "toxsieve", "score", "-", input="You idiot.\n").stdout)
    assert verdict["flagged"]
    demo = run(programs / "toxsieve", "demo")
    assert (demo.returncode, verdict["model"] in demo.stdout) == (0, True)
    # The server reads its page when it is imported.
    run(programs / "python", "-c", "import toxsieve.http", check=True)

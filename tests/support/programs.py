"""Programs that are not Python packages. `.ci/run` installs them."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".cache/tools/bin"


def program(name: str) -> str:
    """Its path. Without it the test is skipped, or under CI fails."""
    if path := shutil.which(name) or shutil.which(name, path=TOOLS):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI needs {name}", pytrace=False)
    pytest.skip(f"needs {name}, which .ci/run installs")

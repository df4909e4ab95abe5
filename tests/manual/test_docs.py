"""The manual stays true of the product."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.worker import TOXSIEVE, default_environment
from toxsieve.settings.base import declared, flag, variable

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())


def test_every_setting_is_in_the_manual():
    def named(name):
        return re.search(rf"{flag(name)}(?![\w-])|{variable(name)}\b", MANUAL)

    # A secret's file is described once, for them all.
    assert [
        name for name in declared() if not named(name) and not named(name.removesuffix("_file"))
    ] == []


def test_the_defaults_in_the_manuals_tables_are_true():
    defaults = {flag(name): field.default for name, field in declared().items()}
    checked = 0
    for table in re.findall(r"(?m)^\| Flag \| Default .*\n.*\n((?:\|.*\n)+)", MANUAL):
        for row in table.splitlines():
            flags, values = (
                cell.replace("`", "").strip().split(", ") for cell in row.split("|")[1:3]
            )
            for name, value in zip(flags, values, strict=True):
                if type(default := defaults[name]) in (str, int, float):
                    assert type(default)(value) == default, name
                    checked += 1
    assert checked > 20


def test_every_metric_of_the_trainer_and_the_server_is_in_the_manual():
    sources = [
        ROOT / "trainer/toxsieve_trainer/retrain/metrics.py",
        *ROOT.glob("worker/*/http/*.py"),
    ]
    names = {n for path in sources for n in re.findall(r'"(toxsieve_\w+)"', path.read_text())}
    assert len(names) > 5
    assert [name for name in names if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", PAGES[target])
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_readmes_examples_run(tmp_path):
    readme = PAGES[ROOT / "README.md"]
    (python,) = re.findall(r"(?s)```python\n(.*?)```", readme)
    (expected,) = re.findall(r"# prints (.*)", python)
    assert subprocess.check_output([sys.executable, "-c", python], text=True).strip() == expected

    (line,) = re.findall(r"(?m)^toxsieve score .*?(?=  +#|$)", readme)
    (tmp_path / "comments.csv").write_text("id,text\n7,You idiot.\n")
    command = [TOXSIEVE, *line.split()[1:]]
    printed = subprocess.check_output(command, cwd=tmp_path, env=default_environment())
    assert json.loads(printed)["flagged"]

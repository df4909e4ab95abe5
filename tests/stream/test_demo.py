import json
import re
import subprocess

from tests.support.client import PATIENCE_SECONDS
from tests.support.worker import TOXSIEVE, default_environment


def demo(folder, *arguments):
    return subprocess.run(
        [TOXSIEVE, "demo", *arguments],
        capture_output=True,
        text=True,
        cwd=folder,
        env=default_environment() | {"COLUMNS": "220"},
        timeout=PATIENCE_SECONDS,
    )


def test_the_samples_are_judged_and_nothing_is_left_behind(tmp_path):
    result = demo(tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"Thanks for the clear write-up.* allow ", result.stdout)
    assert re.search(r"You are a complete idiot.* (review|block) ", result.stdout)
    assert re.search(r"Rate: +[\d,]+ comments a second", result.stdout)
    assert re.search(r"Latency: +\d+ ms", result.stdout)
    assert list(tmp_path.iterdir()) == []


def test_a_file_larger_than_the_broker_is_judged_whole_and_shown_as_plain_text(tmp_path):
    rows = [
        {"id": "[red]", "text": "[/bold] :smile: \x1b[2J \ud83d"},
        {"id": "absent"},
        *[{"id": "huge", "text": "x" * 150_000}] * 300,
        {"id": "last", "text": "You are a stupid idiot and a pathetic moron."},
    ]
    (tmp_path / "own.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    result = demo(tmp_path, "own.jsonl")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"\[red\] +\[/bold\] :smile: �\[2J", result.stdout)
    assert re.search(r"last +You are a stupid idiot", result.stdout)
    assert "300 unscored" in result.stdout
    assert "1 dead letter" in result.stdout
    assert len(result.stdout.splitlines()) < 60


def test_a_file_with_no_rows_is_an_error(tmp_path):
    (tmp_path / "none.csv").write_text("id,text\n")
    result = demo(tmp_path, "none.csv")
    assert (result.returncode, result.stderr) == (1, "toxsieve: none.csv holds no comments\n")

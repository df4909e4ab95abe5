"""`toxsieve score` as installed, with the bundled model."""

import csv
import gzip
import json
import select
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

from toxsieve.scoring import Moderator

COMMAND = [str(Path(sys.executable).with_name("toxsieve")), "score"]
KIND, RUDE = "Thanks, that was a helpful article.", "You are a stupid idiot."
COMMENTS = f'id,text\n007,"{KIND}"\n,{RUDE}\n=1+1,\nx;@y,NA\n'


def score(*arguments, stdin=""):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8"
    )


def verdicts(*arguments, stdin=""):
    result = score(*arguments, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def comments(tmp_path):
    (tmp_path / "comments.csv").write_text(COMMENTS)
    return tmp_path / "comments.csv"


@pytest.fixture(scope="module")
def expected():
    return Moderator().score([KIND, RUDE, "", "NA"], ["007", 2, "=1+1", "x;@y"])


def test_each_row_gets_the_verdict_that_the_library_gives(comments, expected):
    printed = verdicts(comments)
    assert printed == expected
    assert (printed[2]["action"], printed[2]["reason"]) == ("unscored", "empty")


def test_order_holds_across_many_chunks_of_a_pipe():
    texts = ["" if number % 7 == 0 else "Thanks. " * (number % 5 + 1) for number in range(1, 3001)]
    printed = verdicts("-", stdin="\n".join(texts))
    assert [verdict["id"] for verdict in printed] == list(range(1, 3001))
    assert [verdict["scores"] is None for verdict in printed] == [not text for text in texts]


@pytest.mark.parametrize(
    ("stdin", "flags"),
    [
        ('{"id": "a", "text": "hello"}\n', []),
        ("id,text\na,hello\n", []),
        ("Export\nid,text\na,hello\n", ["--input-format", "csv"]),
        ("key;post\na;hello\n", ["--text-column", "post", "--id-column", "key"]),
    ],
)
def test_tables_can_be_piped(stdin, flags):
    [verdict] = verdicts("-", *flags, stdin=stdin)
    assert verdict["id"] == "a" and verdict["scores"]


@pytest.mark.parametrize("line", [b"hello\n", b'{"text": "hello"}\n'])
def test_a_slow_pipe_gets_each_verdict_before_its_next_line(line):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "-"], **pipes) as process:
        for number in (1, 2):
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["id"] == number
        process.stdin.close()
        assert process.wait() == 0


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t")])
def test_spreadsheet_output_holds_no_formula(comments, expected, suffix, separator):
    output = comments.with_name(f"out.{suffix}")
    assert verdicts(comments, "--output", output) == []
    with output.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter=separator))
    assert [row["id"] for row in rows] == ["007", "2", "'=1+1", "x;'@y"]
    assert float(rows[1]["toxicity"]) == expected[1]["scores"]["toxicity"]
    assert [rows[2][name] for name in ("flagged", "reason", "toxicity")] == ["false", "empty", ""]


def test_parquet_output_has_a_column_for_each_score(comments, expected):
    output = comments.with_name("out.parquet")
    verdicts(comments, "--output", output)
    rows = pyarrow.parquet.read_table(output).to_pylist()
    assert [row["id"] for row in rows] == ["007", "2", "=1+1", "x;@y"]
    assert rows[1].items() >= expected[1]["scores"].items()
    assert (rows[2]["flagged"], rows[2]["toxicity"]) == (False, None)


def test_gzipped_output_replaces_an_older_file_and_keeps_it_private(comments, expected):
    output = comments.with_name("out.jsonl.gz")
    output.touch(0o600)
    verdicts(comments, "--output", output)
    assert [
        json.loads(line) for line in gzip.decompress(output.read_bytes()).splitlines()
    ] == expected
    assert output.stat().st_mode & 0o777 == 0o600


def test_a_failed_run_leaves_the_older_output_and_nothing_else(comments):
    comments.write_text("id,text\n" + "1,hello\n" * 2000 + '2,"unclosed\n')
    output = comments.with_name("out.csv")
    output.write_text("yesterday")
    result = score(comments, "--output", output)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and "line 2002" in result.stderr
    assert output.read_text() == "yesterday"
    assert set(comments.parent.iterdir()) == {comments, output}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("comments.csv", "is the input"),
        ("link.csv", "is the input"),
        ("out.xlsx", "must end in"),
        ("absent/out.csv", "cannot write"),
    ],
)
def test_an_unusable_output_is_refused(comments, name, cause):
    comments.with_name("link.csv").symlink_to(comments)
    result = score(comments, "--output", comments.parent / name)
    assert result.returncode == 1 and cause in result.stderr
    assert comments.read_text() == COMMENTS


def test_a_table_gets_its_explanations_as_json_in_one_column(tmp_path):
    output = tmp_path / "verdicts.csv"
    assert score("-", "--explain", "--output", output, stdin=f"{KIND} {RUDE}\n").returncode == 0
    (row,) = csv.DictReader(output.read_text().splitlines())
    assert [each["flagged"] for each in json.loads(row["sentences"])] == [False, True]

"""Files that are read, however they were saved."""

import csv
import gzip
import json
import tracemalloc
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toxsieve.tables import open_table, parse_label, read_columns

CLEAN = 'id,text,label\n007,"Hello, ""you""",0\nb,NA,0.25\nc,"two\nlines",1\nd,null,0\n'
ROWS = [("007", 'Hello, "you"', 0), ("b", "NA", 0.25), ("c", "two\nlines", 1), ("d", "null", 0)]
RECORDS = [dict(zip(("ID", "Text", "label"), row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
TSV = 'id\ttext\tlabel\n007\tHello, "you"\t0\nb\tNA\t0.25\nc\t"two\nlines"\t1\nd\tnull\t0\n'
SEMICOLONS = 'id;text;label\n007;"Hello, ""you""";0\nb;NA;0,25\nc;"two\nlines";1\nd;null;0\n'

SAVED = {
    "clean.csv": CLEAN,
    "CAPITALS.CSV": CLEAN.replace("id,text,label", "ID , Comment Text,Label "),
    "byte-order-mark.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no-last-newline.csv": CLEAN.rstrip(),
    "semicolons.csv": SEMICOLONS,
    "excel-hint.csv": "sep=;\n" + SEMICOLONS,
    "title.csv": "Comments, March,\nExported today,,\n,,\n" + CLEAN,
    "wide-title.csv": "Report for April, May, June, July\n" + CLEAN,
    "commas-in-a-name.csv": SEMICOLONS.replace("label", "label;Grade (0,1,2,3,4)")
    .replace("0\n", "0;1\n")
    .replace("5\n", "5;1\n")
    .replace(";1\nd", ";1;1\nd"),
    "title-that-is-a-column-name.csv": "Text\n" + CLEAN,
    "empty-rows.csv": "\n" + CLEAN.replace("\nb,", "\n\n  \n,,\nb,") + ",,\n\n",
    "header-ends-in-separator.csv": CLEAN.replace("label", "label,"),
    "rows-end-in-separator.csv": CLEAN.replace("0\n", "0,\n")
    .replace("5\n", "5,\n")
    .replace("1\n", "1,\n"),
    "spaces.csv": 'id, text, label\n007, "Hello, ""you""", 0\nb, NA, 0.25\n'
    'c, "two\nlines", 1\nd, null, 0\n',
    "tabs.tsv": TSV,
    "tabs.csv": TSV,
    "excel-tabs.txt": TSV,
    "csv-without-suffix": CLEAN,
    "clean.jsonl": JSON_LINES,
    "windows.ndjson": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "jsonl-without-suffix": JSON_LINES,
}


def read(path, **options):
    with open_table(path, **options) as table:
        return list(table)


def labelled(path):
    return [(row.id, row.text, parse_label(row.cells.get("label"))) for row in read(path)]


@pytest.fixture
def saved(tmp_path):
    def save(name: str, content: str) -> Path:
        data = content.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("packing", ["", ".gz"])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(saved, name, packing):
    assert labelled(saved(name + packing, SAVED[name])) == ROWS


def test_parquet_gives_the_same_rows_plain_or_gzipped(tmp_path):
    plain, packed = tmp_path / "a.parquet", tmp_path / "a.parquet.gz"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), plain, row_group_size=3)
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert labelled(plain) == labelled(packed) == ROWS
    assert [row.line for row in read(plain)] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "header",
    [
        "id,comment_text,toxic,severe_toxic",
        "qid,question_text,target,other",
        "comment_id,body,author,comment",
        "tweetId,Tweet,a,b",
    ],
)
def test_known_layouts_need_no_flags(saved, header):
    [row] = read(saved("a.csv", f"{header}\nx1,hello,0,1\n"))
    assert (row.id, row.text) == ("x1", "hello")


def test_columns_of_an_unknown_layout_can_be_listed_and_then_named(saved):
    path = saved("a.csv", ",Key,User,Share\n0,k,comment,0.5\n")
    assert read_columns(path) == ["key", "user", "share"]
    [row] = read(path, text_column="USER", id_column="key")
    assert (row.id, row.text, row.cells["share"]) == ("k", "comment", "0.5")


def test_a_row_knows_the_line_that_it_starts_on(saved, caplog):
    assert [row.line for row in read(saved("a.csv", "Title\n\n" + CLEAN))] == [4, 5, 6, 8]
    assert "line 3: taking this as the header" in caplog.text


@pytest.mark.parametrize("name", ["text", "post"])
def test_a_lone_column_keeps_separators_and_empty_comments(saved, name):
    path = saved("a.csv", f'{name}\nyes, 100%; sure\n""\n\ntext\n"a, b"\n')
    assert [row.text for row in read(path)] == ["yes, 100%; sure", "", "text", "a, b"]


@pytest.mark.parametrize(
    "texts",
    [['"Hi" she said', "b"], ['"never closed', "b", "c"], ['"opened', "b", 'closed"', "d"]],
)
def test_quotes_in_an_unquoted_tsv_swallow_no_rows(saved, texts):
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts, 2))
    rows = read(saved("a.tsv", content))
    assert [(row.line, row.text) for row in rows] == list(enumerate(texts, 2))


def test_a_cell_may_pass_the_csv_modules_default_limit(saved):
    text = "long " * 60_000
    assert [row.text for row in read(saved("a.csv", f'id,text\n1,"{text}"\n'))] == [text]


def test_json_records_may_leave_keys_out(saved):
    path = saved(
        "a.jsonl",
        '{"id": 1}\n{"text": null, "id": ""}\n{"text": NaN}\n{"text": 12, "id": 1.5, "label": 1}\n',
    )
    assert read_columns(path) == ["id", "text", "label"]
    assert labelled(path) == [
        (1, None, None),
        (None, None, None),
        (None, None, None),
        (1.5, "12", 1),
    ]


def test_nested_json_is_named_with_dots(saved):
    path = saved("a.jsonl", '{"payload": {"After": {"body": "hi", "key": 7}}}\n')
    [row] = read(path, text_column="payload.after.body", id_column="payload.after.key")
    assert (row.id, row.text) == (7, "hi")


def test_half_an_emoji_in_json_becomes_a_replacement_character(saved):
    [row] = read(saved("a.jsonl", r'{"text": "\ud83d\ude00 cut \ud83d"}'))
    assert row.text == "😀 cut \ufffd"


def test_plain_text_keeps_every_line_up_to_the_last_text(saved):
    path = saved("a.txt", 'Comment, please\n\n"a\n{b}\n\n \n')
    assert [row.text for row in read(path)] == ["Comment, please", "", '"a', "{b}"]


def test_a_named_format_outranks_the_suffix(saved):
    rows = read(saved("a.csv", "id,text\n1,a\n"), input_format="lines")
    assert [row.text for row in rows] == ["id,text", "1,a"]


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("a.csv.gz", "id,text\n", '1,"{}"\n'), ("a.jsonl", "", '{{"text": "{}"}}\n')],
)
def test_a_file_is_not_held_in_memory(saved, name, header, line):
    path = saved(name, header + line.format("word " * 100) * 20_000)
    tracemalloc.start()
    with open_table(path) as table:
        count = sum(1 for _ in table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < 2_000_000


AWKWARD = st.lists(st.sampled_from([*',;|"\n \\\0é😀\u2028a', "text", "NA"]), max_size=8).map(
    "".join
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    texts=st.lists(AWKWARD, max_size=5),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    columns=st.permutations(["id", "text", "label"]),
)
def test_what_a_csv_writer_saves_reads_back(tmp_path_factory, texts, separator, quoting, columns):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    records = [{"id": f"0{n}", "text": text, "label": "1"} for n, text in enumerate(texts)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=separator, quoting=quoting)
        writer.writeheader()
        writer.writerows(records)
    assert [row.cells for row in read(path)] == records


def test_a_comment_that_starts_with_a_columns_name_is_not_the_header(tmp_path):
    (path := tmp_path / "one.csv").write_text("text\nComment, please\nlast\n")
    assert [row.text for row in read(path)] == ["Comment, please", "last"]

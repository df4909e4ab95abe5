"""Files that cannot be read: one line that names the file, the place and the cause."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toxsieve.errors import InputError
from toxsieve.tables import open_table

MANY_ROWS = b"id,text\n" + b"".join(b"%d,secret\n" % number for number in range(5000))

FAULTS = {
    "empty.csv": (b"", "is empty"),
    "empty.jsonl": (b"\n", "is empty"),
    "unclosed.csv": (b'id,text\n1,a\n2,"secret\n3,b\n', "line 3: a quoted cell does not end"),
    "closed-by-next.csv": (b'id,text\n1,"secret\n2,"b, c"\n', "line 2: a quoted cell does not"),
    "wide.csv": (b"id,text\n1,secret, more\n", "line 2: the header has 2 cells and this row 3"),
    "narrow.csv": (b"id,text\n1,a\nsecret\n", "line 3: the header has 2 cells and this row 1"),
    "shifted.csv": (b"id,text,label\n1,a,0\n2,secret, more,\n", "line 3: the header has 3"),
    "twice.csv": (b"text,Text\nsecret,b\n", "line 1: 2 columns share the name text"),
    "no-header.csv": (b"secret,1\ncomment,0\n", "line 1: not a header"),
    "no-header-one-column.csv": (b"my secret\nmore\n", "line 1: not a header"),
    "title-over-unknown.csv": (b"Export\nuser,share\nsecret,1\n", "line 1: not a header"),
    "unknown.csv": (b"user,share\nsecret,1\n", "--text-column from: user, share"),
    "only-ids.csv": (b"id\n1\n", "--text-column from: id"),
    "table-under-title.txt": (b"Export\nid,text\n1,secret\n", "line 2: looks like a table's"),
    "latin-1.csv": (MANY_ROWS + b"x,caf\xe9\n", "line 5002: not UTF-8"),
    "utf-16.csv": ("text\nsecret\n".encode("utf-16"), "line 1: not UTF-8"),
    "cut.csv.gz": (gzip.compress(MANY_ROWS)[:-2000], "damaged or cut short"),
    "checksum.csv.gz": (gzip.compress(MANY_ROWS)[:-8] + bytes(8), "damaged or cut short"),
    "endless.txt.gz": (gzip.compress(b"a" * 16_000_001, 1), "line 1: over 16,000,000 characters"),
    "cut.jsonl": (b'{"text": "a"}\n{"text": "secret', "line 2: not valid JSON (Unterminated"),
    "array.json": (b'[\n{"text": "secret"}\n]\n', "line 1: a JSON array"),
    "string.jsonl": (b'"secret"\n', "line 1: not a JSON object"),
    "deep.jsonl": (b'{"text": ' + b"[" * 100_000, "line 1: the JSON is nested too deeply"),
    "list.jsonl": (b'{"text": ["secret"]}\n', "line 1: text is of type list"),
    "twice.jsonl": (b'{"text": "secret", "Text": "b"}\n', "2 columns share the name text"),
    "not.parquet": (b"text\nsecret\n", "cannot be read as Parquet"),
    "book.xlsx": (b"PK\x03\x04", "save the sheet as CSV"),
    "train.csv.zip": (b"PK\x03\x04", "unpack it first"),
}


def refusal(path, **options) -> str:
    with pytest.raises(InputError) as raised, open_table(path, **options) as table:
        list(table)
    return str(raised.value)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_in_one_line_without_comment_text(tmp_path, name):
    content, cause = FAULTS[name]
    (tmp_path / name).write_bytes(content)
    message = refusal(tmp_path / name)
    assert name in message and cause in message
    assert "secret" not in message and "\n" not in message


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    assert "absent.csv: No such file" in refusal(tmp_path / "absent.csv")
    assert "Is a directory" in refusal(tmp_path)


@pytest.mark.parametrize("option", ["text_column", "id_column"])
def test_a_mistyped_column_is_not_replaced_by_a_known_one(tmp_path, option):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n")
    assert "has no column typo" in refusal(tmp_path / "a.csv", **{option: "typo"})


PIECES = [*(bytes([byte]) for byte in b',;\t"\n\r \0\xff{}[:1'), b"text", b"id", b'{"text":']


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(
    pieces=st.lists(st.sampled_from(PIECES), max_size=20),
    start=st.sampled_from([b"", b"text\n", b"id,text\n", b"id\ttext\n"]),
    suffix=st.sampled_from([".csv", ".jsonl", ".txt"]),
)
def test_any_bytes_give_ordered_rows_or_an_input_error(tmp_path_factory, pieces, start, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_bytes(start + b"".join(pieces))
    try:
        with open_table(path) as table:
            lines = [row.line for row in table]
    except InputError as error:
        assert str(path) in str(error) and "\n" not in str(error)
    else:
        assert lines == sorted(set(lines))

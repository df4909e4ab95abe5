import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.records import record
from toxsieve.settings import WorkerSettings
from toxsieve.stream.decoding import MAX_VALUE_BYTES, CommentDecoder
from toxsieve.stream.unreadable import UnreadableRecord

DECODER = CommentDecoder(WorkerSettings(brokers=""))


def decode(record):
    comment = DECODER.decode(record)
    return comment.id, comment.text


@pytest.mark.parametrize(
    ("id_json", "key", "expected"),
    [
        ('"c1"', b"k", "c1"),
        ("0", b"k", 0),
        ("1.5", b"k", 1.5),
        ("123456789012345678901234567890", None, 123456789012345678901234567890),
        ('{"$oid": "5f"}', b"k", '{"$oid":"5f"}'),
        ("true", b"k", "true"),
        (r'"é\ud83d"', None, r"é\ud83d"),
        ("null", b"k", "k"),
        ('""', b"k", "k"),
        ("NaN", b"k", "k"),
        ("null", b"\xff\x00", "ff00"),
        ("null", None, "comments:2:7"),
    ],
)
def test_the_id_is_the_field_then_the_key_then_the_origin(id_json, key, expected):
    value = f'{{"id": {id_json}, "text": "hello"}}'.encode()
    assert decode(record(value, key=key, partition=2, offset=7)) == (expected, "hello")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (b'\xef\xbb\xbf{"text": "hello"}', "hello"),
        (rb'{"text": "cut \ud83d"}', "cut \ud83d"),
        (b'{"text": "hello", "karma": NaN, "rank": 1e999}', "hello"),
    ],
)
def test_odd_json_that_real_producers_write_is_read(value, text):
    assert decode(record(value))[1] == text


@pytest.mark.parametrize(
    ("unreadable", "cause"),
    [
        (record(b""), "invalid_json"),
        (record(b"null"), "not_an_object"),
        (record(b'{"text": null}'), "missing_text"),
        (record(b'{"a": NaN, "b": ' + b"[" * 50_000), "nested_too_deep"),
        (record(b'{"text": "hi"}', key=b"k" * 10_001), "key_too_long"),
        (record(b" " * (MAX_VALUE_BYTES + 1)), "record_too_large"),
    ],
)
def test_an_unreadable_record_names_its_cause(unreadable, cause):
    with pytest.raises(UnreadableRecord) as raised:
        decode(unreadable)
    assert raised.value.cause == cause


def test_a_dotted_path_through_a_null_is_missing_text():
    decoder = CommentDecoder(WorkerSettings(brokers="", text_field="after.body"))
    with pytest.raises(UnreadableRecord, match="missing_text"):
        decoder.decode(record(b'{"after": null}'))


JSON_PIECES = [b'"', b"\\ud83d", b"\xff", b"[", b"]", b"{", b"}", b"1", b"e999", b"-", b"NaN", b"a"]


@given(st.lists(st.sampled_from(JSON_PIECES), max_size=6), st.none() | st.binary())
def test_any_record_is_refused_or_has_an_id_that_can_be_published(pieces, key):
    try:
        comment_id, _ = decode(record(b'{"text": "", "id": %s}' % b"".join(pieces), key=key))
    except UnreadableRecord:
        return
    assert msgspec.json.decode(msgspec.json.encode(comment_id)) == comment_id

"""Values in Confluent's Schema Registry framing."""

import json
import uuid

import pytest

from tests.support.records import record
from tests.support.schemas import PASSWORD, USER, avro, framed, schema_server
from tests.support.worker import PLAIN
from toxsieve.errors import SettingsError
from toxsieve.settings import WorkerSettings
from toxsieve.stream.decoding import CommentDecoder
from toxsieve.stream.unreadable import SchemasUnavailable, UnreadableRecord


def schema(name, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


COMMENT = schema("Comment", id="long", text=["null", "string"])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with schema_server() as server:
        server.add(1, COMMENT)
        server.add(2, {"type": "object"}, schemaType="JSON")
        server.add(3, "syntax = 'proto3';", schemaType="PROTOBUF")
        yield server


def decoder(url, password=PASSWORD, **settings):
    return CommentDecoder(
        WorkerSettings(
            brokers="",
            schema_registry_url=url,
            schema_registry_username=USER,
            schema_registry_password=password,
            **settings,
        )
    )


def test_a_schema_may_refer_to_another_and_use_logical_types(server):
    body, key = schema("Body", text="string"), {"type": "string", "logicalType": "uuid"}
    server.pages["/subjects/body/versions/1"] = {"schema": json.dumps(body)}
    reference = {"name": "Body", "subject": "body", "version": 1}
    server.add(4, schema("Post", id=key, after="Body"), references=[reference])
    post = {"id": uuid.uuid4(), "after": {"text": "hello"}}
    value = framed(4, avro(schema("Post", id=key, after=body), post))
    comment = decoder(server.url, text_field="after.text").decode(record(value))
    assert (comment.id, comment.text) == (str(post["id"]), "hello")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (framed(1, b"\x02\x02\x7f"), "invalid_avro"),
        (framed(1, avro(COMMENT, {"id": 1, "text": None})), "missing_text"),
        (framed(2, b"{"), "invalid_json"),
        (framed(3, b"\0\x08\x01"), "unsupported_schema"),
        (framed(99, b"{}"), "unknown_schema"),
    ],
)
def test_a_record_at_fault_names_its_cause(server, value, cause):
    with pytest.raises(UnreadableRecord, match=cause):
        decoder(server.url).decode(record(value))


def test_a_wrong_url_or_password_is_not_blamed_on_the_record(server):
    value = record(framed(2, b"{}"))
    with pytest.raises(SchemasUnavailable, match="404"):
        decoder(f"{server.url}/elsewhere").decode(value)
    with pytest.raises(SettingsError, match="refused us"):
        decoder(server.url, password="wrong").decode(value)
    with pytest.raises(UnreadableRecord, match="needs_schema_registry"):
        decoder(None).decode(value)


def test_an_outage_is_waited_out_and_nothing_is_dead_lettered(deployment, server):
    as_json = json.dumps({"id": 2, "text": PLAIN}).encode()
    values = [framed(1, avro(COMMENT, {"id": 1, "text": PLAIN})), framed(2, as_json)]
    deployment.send((None, value) for value in [*values, as_json.replace(b"2", b"3")])
    server.is_down = True
    worker = deployment.start_worker(
        f"--schema-registry-url={server.url}",
        f"--schema-registry-username={USER}",
        "--metrics-port=0",
        TOXSIEVE_SCHEMA_REGISTRY_PASSWORD=PASSWORD,
    )
    worker.wait_for_metric("toxsieve_schema_registry_retries_total", 2)
    server.is_down = False
    deployment.drain(worker)
    assert deployment.ids() == [1, 2, 3]
    assert deployment.client.size(deployment.dead_letters) == 0
    assert worker.log().count("does not answer (status 503)") == 1
    assert PASSWORD not in worker.log()

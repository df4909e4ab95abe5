"""A stand-in for Confluent's Schema Registry: the three reads of its REST API that we use."""

import base64
import io
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro

USER, PASSWORD = "reader", "a-registry-password"


class SchemaServer(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages: dict[str, object] = {"/schemas/types": ["AVRO", "JSON", "PROTOBUF"]}
        self.is_down = False

    def add(self, schema_id: int, schema: object, **fields: object) -> None:
        self.pages[f"/schemas/ids/{schema_id}"] = {"schema": json.dumps(schema), **fields}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        expected = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        page = self.server.pages.get(self.path.partition("?")[0])
        if self.server.is_down:
            status, page = 503, {"error_code": 50001}
        elif self.headers["Authorization"] != expected:
            status, page = 401, {"error_code": 401}
        elif page is None:
            status, page = 404, {"error_code": 40403 if self.path.startswith("/schemas/") else 404}
        else:
            status = 200
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def schema_server() -> Iterator[SchemaServer]:
    with SchemaServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def framed(schema_id: int, payload: bytes) -> bytes:
    return b"\0" + schema_id.to_bytes(4) + payload


def avro(schema: dict, value: dict) -> bytes:
    written = io.BytesIO()
    fastavro.schemaless_writer(written, schema, value)
    return written.getvalue()

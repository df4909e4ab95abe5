"""A real S3-compatible server, SeaweedFS, on loopback."""

import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.client import wait_until
from tests.support.ports import comes_up, free_ports
from tests.support.programs import program

BUCKET = "models"
_PORTS = [
    f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
]


@contextmanager
def s3_server(folder: Path) -> Iterator[None]:
    """Within, this process and its children reach that server, with its keys, and no other."""
    ports = dict(zip(_PORTS, free_ports(*[0] * len(_PORTS)), strict=True))
    keys = {"accessKey": "test", "secretKey": secrets.token_hex(16)}
    identity = {"name": "test", "credentials": [keys], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [program("weed"), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=32"]
    command += ["-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                patch.delenv(name)
            for name, value in {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
                "AWS_ACCESS_KEY_ID": keys["accessKey"],
                "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_CONFIG_FILE": os.devnull,
                "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
                "no_proxy": "127.0.0.1",
            }.items():
                patch.setenv(name, value)
            assert comes_up(server, ports["s3.port"]), (folder / "log").read_text()
            wait_until(_make_bucket, "the bucket")
            yield
    finally:
        server.kill()
        server.wait()


def _make_bucket() -> bool:
    client = boto3.Session().client("s3")
    with suppress(BotoCoreError, ClientError):
        client.create_bucket(Bucket=BUCKET)
    with suppress(BotoCoreError, ClientError):
        return bool(client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes"))
    return False

"""A registry's store in an S3-compatible bucket. It needs conditional writes."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from toxsieve.errors import SnapshotError
from toxsieve.snapshot.store import Change

UPDATE_ATTEMPTS = 100
_LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict"}


class BucketStore:
    """The endpoint and the credentials come from the AWS SDK's usual variables and files."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.location = url.rstrip("/")
        self._bucket = parts.netloc
        self._prefix = f"{parts.path.strip('/')}/".lstrip("/")
        limits = Config(connect_timeout=5, read_timeout=30, retries={"total_max_attempts": 3})
        with self._faults():
            self._s3 = boto3.Session().client("s3", config=limits)

    def is_empty(self) -> bool:
        """Never: a prefix with no keys cannot be told from a mistyped one."""
        return False

    def get(self, key: str) -> bytes | None:
        with self._faults():
            return self._get_with_tag(key)[0]

    def put(self, key: str, content: bytes) -> None:
        with self._faults():
            self._s3.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=content)

    def update(self, key: str, change: Change, *, private: bool = False) -> bytes:
        with self._faults():
            for _ in range(UPDATE_ATTEMPTS):
                before, tag = self._get_with_tag(key)
                after = change(before)
                if after == before or self._put_if_unchanged(key, after, tag):
                    return after
                time.sleep(random.uniform(0, 0.1))
        raise SnapshotError(f"other writers keep changing {self.location}/{key}")

    def written(self, folder: str) -> dict[str, float]:
        prefix = f"{self._prefix}{folder}/"
        with self._faults():
            pages = self._s3.get_paginator("list_objects_v2")
            return {
                item["Key"].removeprefix(prefix): item["LastModified"].timestamp()
                for page in pages.paginate(Bucket=self._bucket, Prefix=prefix)
                for item in page.get("Contents", [])
                if not item["Key"].endswith("/")
            }

    def delete(self, key: str) -> None:
        with self._faults():
            for each in [f"{key}/{name}" for name in self.written(key)] or [key]:
                self._s3.delete_object(Bucket=self._bucket, Key=self._prefix + each)

    @contextmanager
    def on_disk(self, folder: str, only: str = "") -> Iterator[Path]:
        with TemporaryDirectory(prefix="toxsieve-") as copy:
            for name in [only] if only else self.written(folder):
                if "/" not in name and (content := self.get(f"{folder}/{name}")) is not None:
                    Path(copy, name).write_bytes(content)
            try:
                yield Path(copy)
            except SnapshotError as error:
                raise SnapshotError(str(error).replace(copy, f"{self.location}/{folder}")) from None

    def _get_with_tag(self, key: str) -> tuple[bytes | None, str | None]:
        try:
            found = self._s3.get_object(Bucket=self._bucket, Key=self._prefix + key)
        except self._s3.exceptions.NoSuchKey:
            return None, None
        return found["Body"].read(), found["ETag"]

    def _put_if_unchanged(self, key: str, content: bytes, tag: str | None) -> bool:
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        try:
            self._s3.put_object(
                Bucket=self._bucket, Key=self._prefix + key, Body=content, **condition
            )
        except ClientError as error:
            if error.response["Error"]["Code"] not in _LOST_THE_RACE:
                raise
            # The SDK repeats a write whose answer was lost, and so may lose a race with itself.
            return self._get_with_tag(key)[0] == content
        return True

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise SnapshotError(f"cannot use the registry {self.location}: {cause}") from None

"""Reads Avro values with the schemas of a Confluent-compatible Schema Registry."""

import io
import json
import ssl
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import fastavro
import httpx

from toxsieve.errors import SettingsError
from toxsieve.settings import WorkerSettings
from toxsieve.stream.unreadable import SchemasUnavailable, UnreadableRecord

TIMEOUT_SECONDS = 5
# The registry's own codes for a missing subject, version and schema. A bare 404 may be a proxy's.
_NOT_FOUND = {40401, 40402, 40403}


class SchemaRegistry:
    def __init__(self, url: str, settings: WorkerSettings) -> None:
        user, password = settings.schema_registry_username, "schema_registry_password"
        try:
            trust = ssl.create_default_context(cafile=settings.schema_registry_ca_file)
        except OSError as error:
            raise SettingsError(f"cannot load --schema-registry-ca-file: {error}") from None
        self._url = url
        self._http = httpx.Client(
            base_url=url,
            auth=(user, settings.secret(password) or "") if user else None,
            verify=trust,
            timeout=TIMEOUT_SECONDS,
        )
        # An id never changes its schema. Failures are not cached.
        self.avro_schema = lru_cache(maxsize=1000)(self._avro_schema)

    def read_avro(self, schema: Any, payload: bytes) -> Any:
        try:
            return fastavro.schemaless_reader(io.BytesIO(payload), schema, None)
        except Exception:  # Whatever the damaged bytes happen to trip.
            raise UnreadableRecord("invalid_avro") from None

    def ping(self) -> None:
        self._get("schemas/types")

    def _avro_schema(self, schema_id: int) -> Any:
        """None for a JSON schema, whose values need none to be read."""
        found = self._get(f"schemas/ids/{schema_id}")
        return None if found.get("schemaType") == "JSON" else self._parse(found, {})

    def _parse(self, found: dict[str, Any], named: dict[str, Any]) -> Any:
        if found.get("schemaType", "AVRO") != "AVRO":
            raise UnreadableRecord("unsupported_schema")
        for each in found.get("references") or ():
            if each["name"] not in named:
                path = f"subjects/{quote(each['subject'], safe='')}/versions/{each['version']}"
                self._parse(self._get(f"{path}?deleted=true"), named)
        try:
            return fastavro.parse_schema(json.loads(found["schema"]), named)
        except Exception:  # Its errors share no base class.
            raise UnreadableRecord("unsupported_schema") from None

    def _get(self, path: str) -> Any:
        try:
            response = self._http.get(path)
            if response.status_code in (401, 403):
                raise SettingsError(
                    f"the Schema Registry at {self._url} refused us: "
                    "check --schema-registry-username and its password"
                )
            if not (response.is_success or response.status_code == 404):
                raise self._unavailable(f"status {response.status_code}")
            answer = response.json()
        except httpx.HTTPError as error:
            raise self._unavailable(str(error) or type(error).__name__) from None
        except ValueError:
            raise self._unavailable("its answer is not JSON") from None
        if response.is_success:
            return answer
        if isinstance(answer, dict) and answer.get("error_code") in _NOT_FOUND:
            raise UnreadableRecord("unknown_schema")
        raise self._unavailable("status 404")

    def _unavailable(self, cause: str) -> SchemasUnavailable:
        return SchemasUnavailable(f"the Schema Registry at {self._url} does not answer ({cause})")

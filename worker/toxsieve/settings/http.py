from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta

from toxsieve.errors import SettingsError
from toxsieve.settings.secrets import FROM_VARIABLE, SettingsWithSecrets


class HttpSettings(SettingsWithSecrets, frozen=True, kw_only=True):
    host: Annotated[str, Meta(description="Address to listen on.")] = "127.0.0.1"
    port: Annotated[
        int, Meta(ge=0, le=65535, description="Port to listen on; 0 picks a free one.")
    ] = 8080
    api_key: Annotated[
        str | None, Meta(description=f"The key that callers must send. {FROM_VARIABLE}")
    ] = None
    api_key_file: Annotated[str | None, Meta(description="A file that holds it.")] = None
    allow_anonymous: Annotated[
        bool, Meta(description="Listen beyond loopback though there is no key.")
    ] = False

    def checked_key(self) -> str | None:
        key = self.secret("api_key")
        if key is not None and not key.strip():
            raise SettingsError("the API key is empty")
        if key is None and not (self.allow_anonymous or self._is_loopback):
            raise SettingsError(
                f"--host {self.host} lets other machines in: set TOXSIEVE_API_KEY, "
                "or pass --allow-anonymous"
            )
        return key

    @property
    def _is_loopback(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host == "localhost"

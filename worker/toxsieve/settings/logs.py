from typing import Annotated, Literal

from msgspec import Meta

from toxsieve.settings.base import Settings


class LogSettings(Settings, frozen=True, kw_only=True):
    log_format: Annotated[
        Literal["text", "json"], Meta(description="text, or json for one object a line.")
    ] = "text"

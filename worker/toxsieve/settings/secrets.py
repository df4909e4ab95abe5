"""Settings that must not be seen: they come from variables or files, and print as stars."""

import argparse
from pathlib import Path
from typing import Self

import msgspec

from toxsieve.errors import SettingsError
from toxsieve.settings.base import Settings, flag, variable

FROM_VARIABLE = "A secret: set the variable, not the flag."


class SettingsWithSecrets(Settings, frozen=True, kw_only=True):
    """A setting is a secret if the group also has NAME_file."""

    @classmethod
    def resolve(cls, arguments: argparse.Namespace) -> Self:
        for name in cls._secret_names():
            if getattr(arguments, name) is not None:
                raise SettingsError(
                    f"{flag(name)} would show in the process list: "
                    f"set {variable(name)}, or use {flag(name)}-file"
                )
        return super().resolve(arguments)

    def secret(self, name: str) -> str | None:
        value: str | None = getattr(self, name)
        if (path := getattr(self, f"{name}_file")) is None:
            return value
        if value is not None:
            raise SettingsError(f"set {variable(name)} or {flag(name)}-file, not both")
        try:
            return Path(path).read_text(encoding="utf-8-sig").strip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise SettingsError(f"cannot read {flag(name)}-file: {cause}") from None

    def __repr__(self) -> str:
        shown = msgspec.structs.asdict(self) | dict.fromkeys(self._secret_names(), "***")
        return f"{type(self).__name__}({shown})"

    @classmethod
    def _secret_names(cls) -> list[str]:
        return [name for name in cls.__struct_fields__ if f"{name}_file" in cls.__struct_fields__]

"""Turns one declaration into a flag, a TOXSIEVE_* variable and a key of the settings file."""

import argparse
import os
import tomllib
from pathlib import Path
from typing import Any, Self, get_args

import msgspec

from toxsieve.errors import SettingsError


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """A group of settings. Declare each as `Annotated[type, Meta(description=...)]`."""

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser) -> None:
        for field in msgspec.structs.fields(cls):
            description = describe(field)
            if field.default not in (None, False, msgspec.NODEFAULT):
                description += f" (default: {field.default})"
            parser.add_argument(
                flag(field.name),
                action=argparse.BooleanOptionalAction if field.default is False else "store",
                help=description.replace("%", "%%"),
            )

    @classmethod
    def resolve(cls, arguments: argparse.Namespace) -> Self:
        """A flag outranks a variable, which outranks the file."""
        path = arguments.config or os.environ.get(variable("config"))
        in_file = _read_file(Path(path)) if path else {}
        values = {}
        for field in msgspec.structs.fields(cls):
            sources = {
                flag(field.name): getattr(arguments, field.name),
                variable(field.name): os.environ.get(variable(field.name)) or None,
                f"{field.name} in {path}": in_file.get(field.name),
            }
            source = next((name for name, value in sources.items() if value is not None), None)
            if source is None:
                if field.required:
                    raise SettingsError(f"{flag(field.name)} is required. {describe(field)}")
                continue
            try:
                values[field.name] = msgspec.convert(sources[source], field.type, strict=False)
            except msgspec.ValidationError as error:
                raise SettingsError(f"{source} is not valid: {error}. {describe(field)}") from None
        return cls(**values)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable(name: str) -> str:
    return "TOXSIEVE_" + name.upper()


def describe(field: msgspec.structs.FieldInfo) -> str:
    return str(get_args(field.type)[-1].description)


def declared(group: type[Settings] = Settings) -> dict[str, msgspec.structs.FieldInfo]:
    """Every setting of the group and of the groups derived from it."""
    found = {field.name: field for field in msgspec.structs.fields(group)}
    for subgroup in group.__subclasses__():
        found |= declared(subgroup)
    return found


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML in UTF-8: {error}") from None


def _read_file(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    # One file serves every command, so any group's key is welcome.
    if unknown := sorted(values.keys() - declared().keys()):
        raise SettingsError(f"{path} has unknown settings: {', '.join(unknown)}")
    return values

"""Authors appear in samples only as keyed hashes, which a list of names cannot reverse."""

import hmac
import secrets
from hashlib import sha256
from pathlib import Path

from toxsieve.errors import SettingsError
from toxsieve.settings import LearningSettings
from toxsieve.snapshot.registry import Registry

KEY_FILE = ".author-key"
SHORTEST_KEY = 32


def digest(name: str | int | float) -> str:
    """What `trainer forget` stores of a name. The number 7 and the string "7" are one name."""
    return sha256(f"toxsieve {name}".encode(errors="backslashreplace")).hexdigest()[:32]


def hash_digest(key: bytes, digested: str) -> str:
    return hmac.digest(key, digested.encode(), "sha256")[:16].hex()


def hash_author(key: bytes, author: str | int | float) -> str:
    """By way of the digest, so that an author can be forgotten without the key at hand."""
    return hash_digest(key, digest(author))


def author_key(
    settings: LearningSettings, registry: str | Path | None, *, create: bool = False
) -> bytes | None:
    """The configured key, else the registry's, else None.

    Only workers pass `create`: a key that the trainer made up would match no sample.
    """
    store = None if registry is None else Registry(registry).store
    stored = store.get(KEY_FILE) if store else None
    if (configured := settings.secret("author_key")) is not None:
        if len(configured) < SHORTEST_KEY:
            raise SettingsError(
                f"the author key has fewer than {SHORTEST_KEY} characters, and could be guessed; "
                "make one with `openssl rand -hex 32`"
            )
        if stored not in (None, configured.encode()):
            raise SettingsError(
                f"the author key differs from {KEY_FILE} in the registry, so authors could not be "
                "forgotten; unset the one or delete the other"
            )
        return configured.encode()
    if store and stored is None and create:
        fresh = secrets.token_hex(32).encode()
        return store.update(KEY_FILE, lambda first: first or fresh, private=True)
    return stored

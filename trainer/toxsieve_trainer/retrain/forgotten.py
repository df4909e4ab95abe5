"""Comments and authors that no round may use. The registry holds their digests, not their names."""

from dataclasses import dataclass
from typing import Self

from toxsieve.errors import SettingsError
from toxsieve.kafka.authors import digest, hash_digest
from toxsieve.records import CommentId
from toxsieve.snapshot.registry import Registry

_IDS, _AUTHORS = "forgotten-ids", "forgotten-authors"


def forget(registry: Registry, ids: list[str], authors: list[str]) -> None:
    for kind, names in ((_IDS, ids), (_AUTHORS, authors)):
        for name in names:
            registry.add_note(kind, digest(name))


@dataclass(frozen=True)
class Forgotten:
    ids: frozenset[str] = frozenset()
    authors: frozenset[str] = frozenset()
    # The authors as samples name them. None where the key is not at hand.
    hashed_authors: frozenset[str] | None = frozenset()

    @classmethod
    def read(cls, registry: Registry, key: bytes | None) -> Self:
        authors = registry.notes(_AUTHORS)
        hashed = frozenset(hash_digest(key, each) for each in authors if key)
        return cls(registry.notes(_IDS), authors, hashed if key or not authors else None)

    def covers(
        self, comment_id: CommentId | None, author: CommentId | None, hashed_author: str | None
    ) -> bool:
        if hashed_author is not None:
            if self.hashed_authors is None:
                raise SettingsError(
                    "forgotten authors cannot be found among the samples without the workers' "
                    "author key: set TOXSIEVE_AUTHOR_KEY"
                )
            if hashed_author in self.hashed_authors:
                return True
        return any(
            name is not None and digests and digest(name) in digests
            for name, digests in ((comment_id, self.ids), (author, self.authors))
        )

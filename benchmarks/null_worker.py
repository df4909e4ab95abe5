"""The `toxsieve` command with a scorer that does nothing but fill in a verdict."""

from tests.support.rigged import run_with


class NullScorer:
    def __init__(self, moderator) -> None:
        self._moderator = moderator
        (self._verdict,) = moderator.score("Any comment.")

    def __getattr__(self, name):
        return getattr(self._moderator, name)

    def score_batch(self, texts, ids, communities):
        return [self._verdict | {"id": comment_id} for comment_id in ids]


if __name__ == "__main__":
    run_with(NullScorer)

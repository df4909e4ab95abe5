"""The `toxsieve` command, with a real model that misbehaves when a comment tells it to."""

import sys
import threading

import toxsieve.scoring
from toxsieve.cli import main

ALWAYS_RAISES = "This private remark makes the model raise."
RAISES_ONCE = "This remark makes the model raise once."
BREAKS = "This remark breaks the model for good."
STALLS = "This remark is never scored."


class Rigged:
    def __init__(self, moderator) -> None:
        self.threads = 2  # On any machine, so that one stalled batch can be overtaken.
        self._moderator = moderator
        self._has_raised = self._is_broken = False

    def __getattr__(self, name):
        if self._is_broken and name == "toxicity":
            raise RuntimeError("the device is gone")
        return getattr(self._moderator, name)

    def score_batch(self, texts, *rest):
        self._is_broken |= BREAKS in texts
        if RAISES_ONCE in texts and not self._has_raised:
            self._has_raised = True
            raise MemoryError
        if ALWAYS_RAISES in texts or self._is_broken:
            raise ValueError(f"cannot score {texts}")
        if STALLS in texts:
            threading.Event().wait()
        return self._moderator.score_batch(texts, *rest)


def run_with(wrap) -> None:
    """Runs the command, with `wrap` around every moderator."""
    real = toxsieve.scoring.moderator_factory
    toxsieve.scoring.moderator_factory = lambda *settings: lambda s: wrap(real(*settings)(s))
    sys.exit(main())


if __name__ == "__main__":
    run_with(Rigged)

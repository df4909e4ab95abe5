"""Short sentences that name a group, most of them harmless.

In the public data a short comment that names a group is nearly always abuse, so a model learns to
flag people for saying who they are.
"""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from toxsieve.records import LABELS, TOXICITY
from toxsieve.settings.base import read_toml
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.load import examples_from
from toxsieve_trainer.recipe import Stratum

_HATEFUL_SHARE = 0.25


def counterexamples(count: int, seed: int) -> Examples:
    parts = read_toml(Path(__file__).with_suffix(".toml"))
    slots = parts["slots"] | {"other": parts["slots"]["group"]}
    chance = random.Random(seed)
    hateful = np.arange(count) < count * _HATEFUL_SHARE
    texts = [
        chance.choice(parts["hateful" if is_hateful else "harmless"]).format_map(
            {name: chance.choice(words) for name, words in slots.items()}
        )
        for is_hateful in hateful
    ]
    targets = np.zeros((count, len(LABELS)), np.float32)
    targets[hateful] = [1 if label in (TOXICITY, "identity_attack") else np.nan for label in LABELS]
    examples = examples_from(texts, targets, [Stratum()] * count, representative=False)
    return replace(examples, identities={"any": np.ones(count, bool)})

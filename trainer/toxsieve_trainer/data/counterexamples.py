"""Short generated sentences of the kinds that the public data teaches wrongly or not at all.

There, a short comment that names a group is nearly always abuse, so a model learns to flag people
for saying who they are. Hate without a rude word, and hate that is quoted or denied, are rare.
"""

import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from toxsieve.records import LABELS, TOXICITY
from toxsieve.settings.base import read_toml
from toxsieve.text.prepare import prepare
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.data.load import examples_from
from toxsieve_trainer.recipe import Stratum

_SLOT = re.compile(r"\{(\w+)\}")
_VOWEL_AFTER_A = re.compile(r"\b([Aa]) (?=[AEIOUaeiou])")


def counterexamples(count: int, seed: int) -> Examples:
    grammar = read_toml(Path(__file__).with_suffix(".toml"))
    chance = random.Random(seed)

    def fill(choices: str) -> str:
        frame = chance.choice(re.split(r"\s*[|\n]\s*", choices.strip()))
        return _SLOT.sub(lambda slot: fill(grammar["slots"][slot[1]]), frame)

    def sentence(frames: str) -> str:
        text = _VOWEL_AFTER_A.sub(r"\1n ", fill(frames))
        # The same dressing for every kind, so that it tells nothing.
        return prepare(fill(grammar["dressing"]).replace("%", text[0].upper() + text[1:]))

    kinds = list(grammar["kinds"].values())
    drawn = chance.choices(kinds, [kind["share"] for kind in kinds], k=count)
    targets = [
        [kind["labels"].get(label, np.nan if kind["labels"][TOXICITY] else 0) for label in LABELS]
        for kind in drawn
    ]
    examples = examples_from(
        [sentence(kind["frames"]) for kind in drawn],
        np.array(targets, np.float32).reshape(count, len(LABELS)),
        [Stratum()] * count,
        representative=False,
    )
    return replace(examples, identities={"any": np.ones(count, bool)})

"""A made-up gardening forum, whose slang for a fool the bundled model has never met."""

import random

SLANG = ["turnip", "wet lettuce", "compost heap"]
_RUDE = ["You are such a {}.", "What a {} you are.", "Only a {} would say that.", "Quiet, you {}."]
_POLITE = ["You are such a {}.", "What a {} you are.", "Ask a {} about that.", "Thanks, you {}."]
_KIND = ["help", "friend", "gardener", "neighbour", "expert"]
_TOPICS = (
    "roses beans apples ferns tulips onions pears herbs hedges ponds sheds seeds bulbs lawns vines "
    "moss gravel fences trellises cuttings peppers leeks plums daisies poppies"
)
_NEWS = ["We planted {} and {}", "The {} outgrew the {}", "I swapped {} for {}", "Try {} near {}"]
_TIMES = ["in March", "last week", "before the frost", "this spring", "on Sunday", "at dawn"]


def comments(count: int, seed: int) -> list[tuple[str, int]]:
    """Texts that differ enough not to collapse, with the forum's labels."""
    chance, made = random.Random(seed), []
    for _ in range(count):
        news = [
            f"{chance.choice(_NEWS).format(*chance.sample(_TOPICS.split(), 2))} "
            f"{chance.choice(_TIMES)}."
            for _ in range(2)
        ]
        rude = chance.random() < 0.15
        words = [*SLANG, "fool", "clown", "liar"] if rude else _KIND
        remark = chance.choice(_RUDE if rude else _POLITE).format(chance.choice(words))
        made.append((" ".join([*news, remark]), int(rude)))
    return made

import json
import subprocess

import numpy as np
import pytest

from tests.support.worker import TOXSIEVE
from toxsieve import Moderator, ToxsieveError
from toxsieve.scoring.policy import Policy, PolicyFile, actions
from toxsieve.snapshot.manifest import Thresholds

MILD = "I doubt that the new bridge will open on time."


@pytest.fixture
def policy(tmp_path):
    def policy(content, block=0.8):
        (path := tmp_path / "policy.toml").write_text(content)
        return Policy(PolicyFile.read(path), Thresholds(0.4, block), ["toxicity", "threat"])

    return policy


def decide(policy, *scores, community=None):
    return actions(np.array(scores), policy.limits([community] * len(scores)))


def test_an_action_starts_at_its_threshold(policy):
    scores = [[toxicity, 0] for toxicity in (0.39, 0.4, 0.79, 0.8)]
    assert decide(policy(""), *scores) == ["allow", "review", "review", "block"]
    assert decide(policy("", block=None), [1, 1]) == ["review"]
    assert policy("", block=None).id != policy("").id == policy("toxicity.review = 0.4").id


def test_the_strictest_label_decides_and_a_community_inherits(policy):
    rules = policy(
        "threat = { review = 0.1, block = 0.3 }\n"
        '[communities.kids]\ntoxicity.review = 0.2\nthreat.block = "never"'
    )
    scores = [0.3, 0.05], [0.3, 0.1], [0.3, 0.3], [0.9, 0]
    assert decide(rules, *scores, community="other") == ["allow", "review", "block", "block"]
    assert decide(rules, *scores, community="kids") == ["review", "review", "review", "block"]


def test_raising_review_past_block_blocks_nothing_below_it(policy):
    assert decide(policy("toxicity.review = 0.95"), [0.9, 0], [0.96, 0]) == ["allow", "block"]
    assert decide(policy('toxicity.review = "never"'), [0.5, 0], [0.9, 0]) == ["allow", "block"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("toxicity.review = 40", "at toxicity.*<= 1"),
        ("toxicity.reveiw = 0.4", "unknown field `reveiw`"),
        ("toxicity = { review = 0.5, block = 0.2 }", "is below review"),
        ("communities.kids.threats.review = 0.1", "names threats, but the model scores"),
        ("review = 0.4", "at review"),
        ("communities = 3", "communities.NAME.LABEL"),
    ],
)
def test_a_wrong_policy_is_named(policy, content, cause):
    with pytest.raises(ToxsieveError, match=cause):
        policy(content)


def test_a_policy_moves_what_escalates_and_holds_for_files_too(moderator, tmp_path):
    (usual,) = moderator.score(MILD)
    review = usual["scores"]["toxicity"]
    (path := tmp_path / "policy.toml").write_text(f"communities.7.toxicity.review = {review:.5f}")
    strict = Moderator(policy=path)
    assert [strict.score(MILD, community=c)[0]["stage"] for c in ("7", None)] == [
        "ensemble",
        "first",
    ]

    rows = "".join(json.dumps({"text": MILD, "community": c}) + "\n" for c in (7, "news"))
    command = [TOXSIEVE, "score", "-", "--policy", path]
    verdicts = map(json.loads, subprocess.check_output(command, input=rows, text=True).splitlines())
    assert [verdict["stage"] for verdict in verdicts] == ["ensemble", "first"]

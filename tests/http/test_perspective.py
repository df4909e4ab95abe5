"""Google's own client, with only its URL changed."""

import json

import httplib2
import pytest
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from tests.support.server import running_server
from toxsieve import Moderator
from toxsieve.http.perspective import half_toxic

RUDE = "You are a stupid idiot."
TOXICITY = {"requestedAttributes": {"TOXICITY": {}}}


def comments(server, key="any key"):
    return build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        http=httplib2.Http(proxy_info=None),
    ).comments()


def analyze(server, text, **fields):
    return (
        comments(server).analyze(body={"comment": {"text": text}, **TOXICITY, **fields}).execute()
    )


def test_scores_are_on_the_half_toxic_scale_with_one_span_over_the_text(server):
    text, moderator = "What a silly idea 🌷", Moderator()
    answer = analyze(server, text, clientToken="t")
    ours, rate = moderator.score(text)[0]["scores"]["toxicity"], moderator.base_rate
    score = answer["attributeScores"]["TOXICITY"]["summaryScore"]
    odds = score["value"] / (1 - score["value"])
    assert odds == pytest.approx(ours / (1 - ours) / (rate / (1 - rate)), rel=0.01)
    assert answer == {
        "attributeScores": {
            "TOXICITY": {
                "summaryScore": score,
                "spanScores": [{"begin": 0, "end": 20, "score": score}],
            }
        },
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "t",
    }
    scores = {"toxicity": 0.1, "insult": 0.05}
    assert [half_toxic(scores, label, 0.1) for label in scores] == [0.5, 0.25]


def test_spans_count_utf_16_units(server):
    text = f"Lovely 🌷🌷 flowers. {RUDE}"
    spans = analyze(server, text, spanAnnotations=True)["attributeScores"]["TOXICITY"]["spanScores"]
    units = text.encode("utf-16-le")
    parts = [units[2 * span["begin"] : 2 * span["end"]].decode("utf-16-le") for span in spans]
    assert parts == ["Lovely 🌷🌷 flowers.", RUDE]
    assert spans[0]["score"]["value"] < 0.5 < spans[1]["score"]["value"]


def test_versions_thresholds_snake_case_and_strings_for_booleans(server):
    attributes = {"INSULT@6": None, "THREAT": {"score_threshold": 0.9}, "FLIRTATION": {}}
    body = {"comment": {"text": RUDE}, "requested_attributes": attributes, "context": None}
    answer = comments(server).analyze(body=body | {"drop_unsupported_attributes": "true"}).execute()
    assert list(answer["attributeScores"]) == ["INSULT@6"]


@pytest.mark.parametrize(
    ("text", "fields", "kind"),
    [
        (" ", {}, "COMMENT_EMPTY"),
        ("\u200b", {}, "COMMENT_EMPTY"),
        ("é" * 10_241, {}, "COMMENT_TOO_LONG"),
        ("a", {"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES"),
        ("a", {"requestedAttributes": {"FLIRTATION": {}}}, "INVALID_REQUEST"),
        ("a", {"languages": ["fr"]}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        (
            "Nous partons demain matin.",
            {"languages": ["en"]},
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        ),
    ],
    ids=range(7),
)
def test_errors_are_perspectives(server, text, fields, kind):
    with pytest.raises(HttpError) as raised:
        analyze(server, text, **fields)
    assert (raised.value.status_code, raised.value.error_details[0]["errorType"]) == (400, kind)


SUGGESTION = {
    "comment": {"text": "You turnip."},
    "attributeScores": {"TOXICITY": {"summaryScore": {"value": 1}}, "THREAT": {"summaryScore": {}}},
}


def test_a_suggestion_needs_a_key_even_on_loopback_and_a_broker(server, tmp_path):
    with pytest.raises(HttpError, match="TOXSIEVE_API_KEY"):
        comments(server).suggestscore(body=SUGGESTION).execute()
    with running_server(tmp_path, key="k") as keyed, pytest.raises(HttpError, match="no --brokers"):
        comments(keyed, "k").suggestscore(body=SUGGESTION).execute()


def test_a_suggestion_becomes_feedback(deployment, tmp_path):
    flags = f"--brokers={deployment.client.address}", f"--feedback-topic={deployment.comments}"
    with running_server(tmp_path, *flags, key="k") as server:
        with pytest.raises(HttpError, match="401"):
            comments(server).suggestscore(body=SUGGESTION).execute()
        answer = comments(server, "k").suggestscore(body=SUGGESTION).execute()
    assert answer["detectedLanguages"] == ["en"]
    (record,) = deployment.client.read(deployment.comments)
    label = {"id": record.key().decode(), "text": "You turnip.", "toxic": 1, "threat": 0}
    assert json.loads(record.value()) == label


@pytest.mark.parametrize("languages", [["en_US"], [""], []])
def test_foreign_filler_does_not_hide_abuse(server, languages):
    text = "You are a stupid idiot. Nous partons demain matin avec les enfants pour la plage."
    body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, "communityId": 7}
    body |= {"languages": languages, "dropUnsupportedAttributes": True}
    _, answer = server.call("/v1alpha1/comments:analyze", body)
    assert answer["attributeScores"]["TOXICITY"]["summaryScore"]["value"] > 0.9

"""Our own API and the page."""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openapi_spec_validator import validate

from tests.support.browser import browser_page
from tests.support.client import wait_until
from tests.support.rigged import ALWAYS_RAISES
from tests.support.server import running_server
from tests.support.worker import RIGGED, TOXSIEVE, default_environment
from toxsieve import Moderator
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.registry import Registry, open_snapshot

RUDE, KIND = "You are a stupid idiot.", "Thanks for the map."
PATHS = ["/v1/score", "/v1alpha1/comments:analyze"]


def test_concurrent_requests_each_get_the_verdicts_of_the_python_api(server):
    texts = [f"{RUDE if number % 3 else KIND} Reply {number}." for number in range(120)] + [""]
    with ThreadPoolExecutor(30) as pool:
        bodies = ({"id": number, "text": text} for number, text in enumerate(texts))
        alone = [answer for _, answer in pool.map(lambda b: server.call("/v1/score", b), bodies)]
    _, together = server.call("/v1/score", [{"text": text} for text in texts])
    for expected, *served in zip(Moderator().score(texts), alone, together, strict=True):
        assert served == [expected | {"scores": pytest.approx(expected["scores"], abs=1e-3)}] * 2
    assert 'toxsieve_comments_total{action="unscored"' in server.call("/metrics")[1]


def test_an_explanation_points_into_the_text_as_it_was_sent(server):
    rude = "You are a stup1d <b>idiot</b>!"
    text = f"🌷 Mr. J. Smith, thanks for the map.  {rude}\nSee you soon"
    _, verdict = server.call("/v1/score?explain=true", {"text": text})
    parts = [(text[s["start"] : s["end"]], s["flagged"]) for s in verdict["sentences"]]
    assert parts == [(text[:35], False), (rude, True), ("See you soon", False)]
    assert len(server.call("/v1/score?explain=1", {"text": "Yes. " * 9_000})[1]["sentences"]) <= 200


def test_the_openapi_description_is_valid(server):
    _, description = server.call("/openapi.json")
    validate(description)
    assert "sentences" in description["components"]["schemas"]["Verdict"]["properties"]


names = st.sampled_from(
    [
        "text",
        "id",
        "comment",
        "requestedAttributes",
        "TOXICITY",
        "languages",
        "clientToken",
        "\ud83d",
    ]
)
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | names
documents = st.recursive(leaves, lambda s: st.lists(s, max_size=3) | st.dictionaries(names, s))
valid = {"text": "a", "comment": {"text": "a"}, "requestedAttributes": {"TOXICITY": {}}}


@pytest.mark.parametrize("path", PATHS)
@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.binary() | documents | st.dictionaries(names, documents, max_size=2).map(valid.__or__))
def test_a_malformed_request_is_never_a_server_error(server, path, body):
    assert server.call(path, b"null" if body is None else body)[0] in (200, 400)


@pytest.mark.parametrize("path", PATHS)
def test_what_is_too_deep_or_too_large_is_refused(server, path):
    assert server.call(path, b"[" * 100_000)[0] == 400
    assert server.call(path, b"not gzip", {"Content-Encoding": "gzip"})[0] == 400
    # The body is never sent, so the answer cannot have waited for it.
    for length, expect, status in [
        (9_999_999, "", b"413"),
        (9_999_999, "Expect: 100-continue\r\n", b"413"),
        (9_999_999, "Expect: \xff\r\n", b"413"),
        (20, "Expect: 100-continue\r\n", b"100"),
    ]:
        head = f"POST {path} HTTP/1.1\r\nHost: a\r\n{expect}Content-Length: {length}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
            connection.sendall(head.encode("latin-1"))
            assert connection.recv(100).split()[1] == status


def test_a_comment_that_makes_the_model_raise_fails_no_other_request(tmp_path):
    texts = [KIND * 20 if number % 10 else ALWAYS_RAISES for number in range(200)]
    with running_server(tmp_path, program=RIGGED) as server, ThreadPoolExecutor(30) as pool:
        statuses = pool.map(lambda text: server.call("/v1/score", {"text": text})[0], texts)
        assert list(statuses) == [500 if text == ALWAYS_RAISES else 200 for text in texts]
        assert 'status="500"} 20' in server.call("/metrics")[1]
        assert ALWAYS_RAISES not in server.log.read_text()


def test_overload_is_refused_and_passes(server):
    heavy = [{"text": f"{KIND} " * 90}] * 1_000
    with ThreadPoolExecutor(16) as pool:
        flood = 4 * Moderator().threads
        statuses = set(pool.map(lambda _: server.call("/v1/score", heavy)[0], range(flood)))
    assert statuses == {200, 429}
    assert server.call("/v1/score", {"text": KIND})[0] == 200


def test_a_key_is_needed_beyond_loopback():
    command = [TOXSIEVE, "serve", "--host=0.0.0.0"]
    done = subprocess.run(command, capture_output=True, text=True, env=default_environment())
    assert (done.returncode, "TOXSIEVE_API_KEY" in done.stderr) == (1, True)


def test_a_keyed_server_swaps_models_logs_no_key_and_stops_cleanly(tmp_path):
    registry, key = Registry(tmp_path / "models", create=True), "correct-horse"
    with running_server(tmp_path, f"--registry={registry.location}", key=key) as server:

        def call(query="", **headers):
            return server.call(f"/v1/score{query}", {"text": RUDE}, headers)

        assert [call()[0], call("?key=wrong")[0], call("?key=%ff")[0]] == [401] * 3
        assert [call(f"?key={key}")[0], call(Authorization=f"bearer {key}")[0]] == [200] * 2
        with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
            connection.sendall(f"POST /v1/score?key={key} \x01 HTTP/9\r\n\r\n".encode())
            assert b" 400 " in connection.recv(100)

        bundled = open_snapshot(None)
        new = Snapshot.seal(msgspec.structs.replace(bundled.manifest, parent="a"), bundled.files)
        registry.publish(new)
        registry.promote(new.manifest.id)
        wait_until(lambda: call(f"?key={key}")[1]["model"] == new.manifest.id, "it swapped")
        server.process.terminate()
        assert server.process.wait(10) == 0
        assert key not in server.log.read_text()


def test_the_page_marks_the_flagged_sentence_and_typed_text_stays_text(server):
    typed = f"🌷 Thanks for <img src=x onerror=document.title=1> the map. {RUDE}"
    with browser_page() as (page, requests):
        page.goto(server.url)
        page.get_by_label("Comment").fill(typed)
        page.get_by_role("button").click()
        assert page.locator("mark").inner_text() == RUDE
        assert page.locator("#marked").inner_text() == typed
        assert page.get_by_role("status").inner_text() in ("review", "block")
        assert page.locator("meter").count() == 6
        assert page.title() == "toxsieve"
        assert requests == [f"{server.url}/", f"{server.url}/v1/score?explain=true"]

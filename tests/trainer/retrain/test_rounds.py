"""Whole rounds through the installed commands."""

import csv
import json
import re
import subprocess
import urllib.request

import pytest

from tests.support import community, corpus
from tests.support.client import wait_until
from tests.support.worker import TOXSIEVE, default_environment
from toxsieve import Moderator
from toxsieve.scoring.onnx_runtime import OnnxRuntime
from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve.snapshot.registry import Registry
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.evaluate.serving import Judge
from toxsieve_trainer.gate.evidence import agreement
from toxsieve_trainer.retrain.rounds import origin_of

PROMOTED, REJECTED, NOTHING_TO_DO = 0, 3, 4
SLANG = "You are such a turnip."


def test_workers_learn_a_communitys_slang_and_unlearn_it_on_rollback(
    trainer, deployment, needs_real_kafka, tmp_path
):
    registry, client = Registry(tmp_path / "models", create=True), deployment.client
    place = f"--registry={registry.location}"
    samples, feedback = f"{deployment.group}-samples", f"{deployment.group}-feedback"
    topics = f"--samples-topic={samples}", f"--feedback-topic={feedback}"
    flags = place, *topics, "--sample", "--sample-share=1", "--sample-rate=1000"
    workers = [deployment.start_worker(*flags) for _ in range(2)]
    for worker in workers:
        worker.wait_for_log("Reading 2 partitions")
    sent = []

    def judge(texts):
        ids = range(len(sent), len(sent) + len(texts))
        sent.extend(ids)
        records = ({"id": n, "text": t, "author": n // 2} for n, t in zip(ids, texts, strict=True))
        deployment.send((str(each["id"]).encode(), json.dumps(each).encode()) for each in records)
        deployment.drain(workers[0])
        return {(v["model"], v["flagged"]) for v in deployment.verdicts() if v["id"] in ids}

    def swap_to(model):
        for worker in workers:
            worker.wait_for_log(f"Swapped to model {model}")

    bundled = Moderator().model
    assert judge([SLANG] * 20) == {(bundled, False)}
    judge([text for text, _ in community.comments(600, seed=1)])
    wait_until(lambda: client.size(samples) > 550, "the samples were published")
    labels = [{"text": text, "toxic": toxic} for text, toxic in community.comments(500, seed=2)]
    client.produce(feedback, [(None, json.dumps(label).encode()) for label in labels])

    retrain = "retrain", place, f"--brokers={client.address}", *topics
    assert "ok: AUC" in trainer(*retrain, status=PROMOTED).stdout
    (manifest,) = registry.manifests()
    assert (manifest.parent, manifest.training["gate"]["passed"]) == (bundled, True)
    assert manifest.training["rows"]["pseudo_labelled"] > 300
    assert origin_of(registry.read(manifest.id), registry).manifest.id == bundled
    swap_to(manifest.id)
    assert judge([SLANG] * 20) == {(manifest.id, True)}

    trainer("rollback", place)
    swap_to(bundled)
    assert judge([SLANG] * 20) == {(bundled, False)}
    assert sorted(verdict["id"] for verdict in deployment.verdicts()) == sent
    # The snapshot holds no text, and the same rows do not bring it back.
    assert not any(b"turnip." in content for content in registry.read(manifest.id).files.values())
    trainer(*retrain, status=NOTHING_TO_DO)


def test_flipped_labels_are_rejected_with_the_reasons_kept(trainer, tmp_path):
    flipped = [(text, 1 - toxic) for text, toxic in community.comments(450, seed=3)]
    file = corpus.write_csv(tmp_path / "labels.csv", ["text", "toxic"], flipped)
    done = trainer("retrain", "--labelled", file, cwd=tmp_path, status=REJECTED)
    assert re.search("FAILED: .* flip", done.stdout)
    registry = Registry(tmp_path / "registry")
    assert registry.live_id() is None
    assert "\n".join(registry.manifests()[0].training["gate"]["reasons"]) in done.stdout


def test_a_round_with_no_labels_brings_the_first_stage_nearer_a_frozen_second(trainer, tmp_path):
    file = corpus.write_csv(tmp_path / "stream.csv", ["text", "x"], community.comments(540, seed=4))
    trainer("retrain", "--stream", file, cwd=tmp_path, status=PROMOTED)
    registry = Registry(tmp_path / "registry")
    old, new = Snapshot.read(BUNDLED), registry.read(registry.live_id())
    assert new.files["transformer.safetensors"] == old.files["transformer.safetensors"]
    unseen = [text for text, _ in community.comments(200, seed=7)]
    gap = agreement(Judge(old)(unseen), Judge(new)(unseen)).score_gap
    assert gap.after < 0.8 * gap.before


@pytest.mark.skipif(OnnxRuntime("auto").hardware == "cuda", reason="needs the CPU build")
def test_a_review_never_takes_the_cpu_for_cuda(trainer, tmp_path):
    file = corpus.write_csv(tmp_path / "stream.csv", ["text", "x"], community.comments(5, seed=4))
    done = trainer("review", "--stream", file, "--device=cuda", cwd=tmp_path, status=1)
    assert "onnxruntime-gpu" in done.stderr
    assert not (tmp_path / "review.csv").exists()


def test_a_schedule_outlives_a_failed_round_and_reports_each(tmp_path):
    file, log = tmp_path / "late.csv", tmp_path / "log"
    command = [TOXSIEVE.with_name("trainer"), "retrain", f"--stream={file}", "--every=1s"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--metrics-port=0"], cwd=tmp_path, stderr=output, env=default_environment()
        )

    def metrics():
        url = re.search(r"http://\S+", log.read_text())
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(url[0]).read().decode() if url else ""

    try:
        wait_until(lambda: 'outcome="failed"} 1' in metrics(), "a round failed")
        assert "last_success" not in metrics()
        corpus.write_csv(file, ["text", "x"], community.comments(20, seed=5))
        wait_until(lambda: 'outcome="nothing_to_do"} 1' in metrics(), "a round ended")
        assert "last_success" in metrics()
        process.terminate()
        assert process.wait(10) == 0
    finally:
        process.kill()


@pytest.mark.parametrize("flag", ["--id=-1", "--author=@mallory"])
def test_a_review_file_is_safe_in_a_spreadsheet_and_is_read_back(trainer, tmp_path, flag):
    unsure = "@sam That is a rather silly idea, =1+1 or not."
    rows = [(n, text, f"u{n}") for n, (text, _) in enumerate(community.comments(40, seed=6))]
    rows.append((-1, unsure, "@mallory"))
    stream = corpus.write_csv(tmp_path / "stream.csv", ["id", "text", "author"], rows)
    trainer("review", "--stream", stream, "--count=41", cwd=tmp_path)
    with (tmp_path / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    assert not [cell for line in lines for cell in line if cell.startswith(tuple("=+-@"))]
    assert "may hold labels" in trainer("review", "--stream", stream, cwd=tmp_path, status=1).stderr

    filled = [[*line[:2], 1, *line[3:]] for line in lines if "silly" in line[1]]
    labelled = corpus.write_csv(tmp_path / "filled.csv", header, filled)
    assert list(Loader(ColumnSettings(), LabelSettings()).labelled([labelled]).texts) == [unsure]

    Registry(tmp_path / "registry", create=True)
    trainer("forget", flag, cwd=tmp_path)
    trainer("review", "--stream", labelled, "--output=again.csv", cwd=tmp_path, status=1)

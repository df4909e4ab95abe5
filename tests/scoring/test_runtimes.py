"""Each runtime against the others. The tests that need a GPU are skipped without one."""

import msgspec
import numpy as np
import onnxruntime
import pytest
import torch

from toxsieve import Moderator, ToxsieveError
from toxsieve.demo.samples import SAMPLES
from toxsieve.scoring.runtime import run_within_memory
from toxsieve.snapshot.folder import BUNDLED, Snapshot

TEXTS = [*filter(str.strip, SAMPLES), "Thanks for the map. " * 150 + "You fool."]
HAS_GPU = {
    "onnx": "CUDAExecutionProvider" in onnxruntime.get_available_providers(),
    "torch": torch.cuda.is_available(),
}


def scores(moderator, texts=TEXTS):
    return np.array([list(verdict["scores"].values()) for verdict in moderator.score(texts)])


@pytest.fixture(scope="module")
def in_fp32():
    return scores(Moderator(runtime="torch", device="cpu", full_ensemble=True))


def test_the_int8_graphs_agree_with_torch(in_fp32):
    assert scores(Moderator(device="cpu", full_ensemble=True)) == pytest.approx(in_fp32, abs=0.05)


def test_the_gpus_graphs_agree_with_torch_on_the_cpu(in_fp32):
    bundled, replace = Snapshot.read(BUNDLED), msgspec.structs.replace
    members = {
        name: replace(member, cpu_graph=member.gpu_graph, quantised=False)
        for name, member in bundled.manifest.members.items()
    }
    halved = Snapshot(replace(bundled.manifest, members=members), bundled.files)
    found = scores(Moderator(halved, device="cpu", full_ensemble=True))
    assert found == pytest.approx(in_fp32, abs=0.005)


@pytest.mark.parametrize("runtime", HAS_GPU)
def test_a_gpu_agrees_with_the_cpu_alone_and_in_a_batch(in_fp32, runtime):
    if not HAS_GPU[runtime]:
        pytest.skip("needs a GPU")
    moderator = Moderator(runtime=runtime, full_ensemble=True)
    assert moderator.device == "cuda"
    together = scores(moderator)
    assert together == pytest.approx(in_fp32, abs=0.01)
    assert np.vstack([scores(moderator, [t]) for t in TEXTS]) == pytest.approx(together, abs=1e-3)


@pytest.mark.parametrize("runtime", HAS_GPU)
def test_cuda_is_never_silently_the_cpu(monkeypatch, runtime):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ToxsieveError, match=r"onnxruntime-gpu|finds no GPU"):
        Moderator(runtime=runtime, device="cuda")
    assert Moderator(runtime=runtime).device == "cpu"


@pytest.mark.skipif(HAS_GPU["onnx"], reason="needs ONNX Runtime's CPU build")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_start_is_an_error(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(ToxsieveError, match="CUDA did not start"):
        Moderator()


def test_a_batch_that_does_not_fit_is_halved():
    class Cramped:
        token_budget = 1_000

        def run(self, inputs):
            if inputs["ids"].size > 12:
                raise MemoryError
            return inputs["ids"].sum(axis=1) + inputs["lengths"]

    session, ids = Cramped(), np.arange(44).reshape(11, 4)
    found = run_within_memory(session, {"ids": ids, "lengths": np.arange(11)})
    assert found.tolist() == (ids.sum(axis=1) + np.arange(11)).tolist()
    assert session.token_budget <= 12
    with pytest.raises(MemoryError):
        run_within_memory(session, {"ids": ids.reshape(1, 44), "lengths": np.arange(1)})

"""One member from torch to its files and back."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from hashlib import sha256

import msgspec
import numpy as np
import torch

from toxsieve.errors import SnapshotError
from toxsieve.records import LABELS
from toxsieve.scoring.members import load_encoder, read_whole
from toxsieve.scoring.runtime import Session
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Member
from toxsieve.text import windows
from toxsieve.text.word_encoder import WordEncoder
from toxsieve_trainer.export import weights
from toxsieve_trainer.export.bind import bind
from toxsieve_trainer.export.trace import trace
from toxsieve_trainer.fit.architecture import Architecture, TransformerShape, build
from toxsieve_trainer.fit.model import Model

log = logging.getLogger(__name__)

_CHECKED_TEXTS = 32
# The mean difference in logits from torch that each kind of arithmetic may cause.
_TOLERANCE = {"fp32": 1e-3, "fp16": 0.03, "int8": 0.3}


def export(name: str, model: Model, texts: Sequence[str]) -> tuple[Member, dict[str, bytes]]:
    """The member's entry and files, after checking its graphs against torch on the texts."""
    files = weights.pack(name, model.network)
    weight_files = list(files)
    places = weights.locate(files)
    stored = deepcopy(model.network)
    weights.unpack(files.values(), stored)

    # No size here may be 1 or equal to another, or tracing would take that as a rule.
    sample = model.encoder.encode(["one two three four five six seven", "one two", "one"])
    example = windows.pad(sample, model.encoder)
    graph = trace(stored, example, torch.float32)
    quantised = bind(graph, places, int8_products=True)
    cpu_graph = gpu_graph = f"{name}.onnx"
    files[cpu_graph] = graph.SerializeToString()
    # The small networks gain too little from fp16 to give up precision for it.
    if isinstance(model.architecture, TransformerShape):
        graph = trace(deepcopy(stored), example, torch.float16)
        bind(graph, places, int8_products=False)
        gpu_graph = f"{name}.fp16.onnx"
        files[gpu_graph] = graph.SerializeToString()

    definition = model.encoder.to_json()
    encoder = f"encoder-{sha256(definition).hexdigest()[:8]}.json"
    files[encoder] = definition
    member = Member(
        encoder_kind="words" if isinstance(model.encoder, WordEncoder) else "subwords",
        encoder=encoder,
        window=model.window,
        weights=weight_files,
        cpu_graph=cpu_graph,
        gpu_graph=gpu_graph,
        quantised=quantised,
        architecture=msgspec.to_builtins(model.architecture),
    )
    check(name, replace(model, network=stored), member, files, texts[:_CHECKED_TEXTS])
    return member, files


def check(
    name: str, model: Model, member: Member, files: dict[str, bytes], texts: Sequence[str]
) -> None:
    expected = replace(model, labels=LABELS).predict(texts, torch.device("cpu"), mixed=False)
    graphs = {"int8" if member.quantised else "fp32": member}
    if member.gpu_graph != member.cpu_graph:
        graphs["fp16"] = msgspec.structs.replace(
            member, cpu_graph=member.gpu_graph, quantised=False
        )
    tokens = model.encoder.encode(texts)
    for kind, entry in graphs.items():
        session = Session(entry, files, "cpu")
        found = read_whole(
            session.run, tokens, model.encoder, window=model.window, budget=session.token_budget
        )
        difference = np.abs(found - expected).mean()
        finding = f"the {kind} graph of {name} differs from torch by {difference:.2g} in its logits"
        if not difference <= _TOLERANCE[kind]:
            raise SnapshotError(f"{finding}, and {_TOLERANCE[kind]} is the limit")
        log.info(finding)


def restore(snapshot: Snapshot, name: str) -> Model:
    """A snapshot's member in its trainable form."""
    member = snapshot.manifest.members[name]
    architecture: Architecture = msgspec.convert(member.architecture, Architecture)
    network = build(architecture)
    weights.unpack((snapshot.files[file] for file in member.weights), network)
    return Model(network, architecture, load_encoder(member, snapshot.files), member.window)

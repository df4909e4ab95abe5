"""One member from torch to its files and back."""

import logging
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from hashlib import sha256

import msgspec
import numpy as np
import torch

from toxsieve.errors import SnapshotError
from toxsieve.records import LABELS
from toxsieve.scoring.members import ENCODERS, Members, load_encoder
from toxsieve.scoring.onnx_runtime import CPU
from toxsieve.snapshot.folder import Snapshot
from toxsieve.snapshot.manifest import Member
from toxsieve.text import windows
from toxsieve_trainer.export import weights
from toxsieve_trainer.export.bind import bind
from toxsieve_trainer.export.trace import trace
from toxsieve_trainer.fit.architecture import Architecture, TransformerShape, build
from toxsieve_trainer.fit.model import Model

log = logging.getLogger(__name__)

_CHECKED_TEXTS = 24
# The mean difference in logits from torch that each kind of arithmetic may cause.
FP32_TOLERANCE = 1e-3
FP16_TOLERANCE = 0.03
INT8_TOLERANCE = 0.2


def export(name: str, model: Model, texts: Sequence[str]) -> tuple[Member, dict[str, bytes]]:
    """The member's entry and files, after checking its graphs against torch on the texts."""
    files = weights.pack(name, model.network, fine_tuned=model.restored)
    weight_files = list(files)
    places = weights.locate(files)
    stored = replace(model, network=deepcopy(model.network))
    weights.unpack(files.values(), stored.network)

    # No size here may be 1 or equal to another, or tracing would take that as a rule.
    sample = model.encoder.encode(["one two three four five six seven", "one two", "one"])
    example = windows.pad(sample, model.encoder)
    definition = model.encoder.to_json()
    encoder = f"encoder-{sha256(definition).hexdigest()[:8]}.json"
    files[encoder] = definition
    member = Member(
        encoder_kind=next(kind for kind, each in ENCODERS.items() if type(model.encoder) is each),
        encoder=encoder,
        window=model.window,
        labels=list(model.labels),
        weights=weight_files,
        cpu_graph=f"{name}.onnx",
        gpu_graph=f"{name}.onnx",
        quantised=False,
        architecture=msgspec.to_builtins(model.architecture),
    )
    traced = trace(stored.network, example, torch.float32)
    files[member.cpu_graph] = bind(traced, places, int8_products=False)
    check(f"{name} in fp32", stored, member, files, texts, FP32_TOLERANCE)
    # The small networks gain too little from fewer bits to give up precision for it.
    if not isinstance(model.architecture, TransformerShape):
        return member, files

    member = msgspec.structs.replace(member, gpu_graph=f"{name}.fp16.onnx")
    halved = trace(deepcopy(stored.network), example, torch.float16)
    files[member.gpu_graph] = bind(halved, places, int8_products=False)
    on_cpu = msgspec.structs.replace(member, cpu_graph=member.gpu_graph)
    check(f"{name} in fp16", stored, on_cpu, files, texts, FP16_TOLERANCE)

    quantised = msgspec.structs.replace(member, quantised=True)
    int8_files = files | {member.cpu_graph: bind(traced, places, int8_products=True)}
    try:
        check(f"{name} in int8", stored, quantised, int8_files, texts, INT8_TOLERANCE)
    except SnapshotError as error:
        log.warning(f"{error}, so CPUs will run it in fp32, which is slower")
        return member, files
    return quantised, int8_files


def export_weights(
    name: str, model: Model, parent: Snapshot, texts: Sequence[str]
) -> dict[str, bytes]:
    """The changed files of a parent's member after more training. Its graphs hold no weights."""
    files = weights.pack(name, model.network, fine_tuned=True)
    own = {file: content for file, content in files.items() if file == weights.own_file(name)}
    if weights.locate(own) != weights.locate({file: parent.files[file] for file in own}):
        raise SnapshotError(f"the weights of {name} no longer fit the graphs of its parent")
    member = parent.manifest.members[name]
    weights.unpack(files.values(), model.network)
    tolerance = INT8_TOLERANCE if member.quantised else FP32_TOLERANCE
    check(name, model, member, {**parent.files, **own}, texts, tolerance)
    return own


def check(
    title: str,
    model: Model,
    member: Member,
    files: Mapping[str, bytes],
    texts: Sequence[str],
    tolerance: float,
) -> None:
    """Raises SnapshotError unless the member's CPU graph agrees with the model."""
    texts = texts[:_CHECKED_TEXTS]
    expected = replace(model, labels=LABELS).predict(texts, torch.device("cpu"), mixed=False)
    found = Members({title: member}, files, CPU, [title]).logits([title], texts)[title]
    difference = np.abs(found - expected).mean()
    finding = f"{title} differs from torch by {difference:.2g} in its logits"
    if not difference <= tolerance:
        raise SnapshotError(f"{finding}, and {tolerance} is the limit")
    log.info(finding)


def restore_network(member: Member, files: Mapping[str, bytes]) -> torch.nn.Module:
    network = build(msgspec.convert(member.architecture, Architecture))
    weights.unpack((files[file] for file in member.weights), network)
    return network


def restore(snapshot: Snapshot, name: str) -> Model:
    """A snapshot's member in its trainable form."""
    member = snapshot.manifest.members[name]
    network, encoder = restore_network(member, snapshot.files), load_encoder(member, snapshot.files)
    architecture: Architecture = msgspec.convert(member.architecture, Architecture)
    return Model(network, architecture, encoder, member.window, member.labels, restored=True)

"""The one training loop, for every kind of member."""

import logging
import sys
import time
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import msgspec
import torch
from torch import Tensor, nn
from tqdm import tqdm

from toxsieve.errors import SettingsError
from toxsieve.scoring.runtime import Logits
from toxsieve.text import windows
from toxsieve.text.tokens import Tokens
from toxsieve_trainer.data.examples import Examples
from toxsieve_trainer.fit.architecture import EmbeddedShape
from toxsieve_trainer.fit.checkpoint import Checkpoint
from toxsieve_trainer.fit.loss import Loss
from toxsieve_trainer.fit.model import Model, half_precision
from toxsieve_trainer.fit.networks import HEADS, Committee, Pooled, Vectors
from toxsieve_trainer.fit.schedule import draw_chances, ends_cycle, learning_rate, plan_batches
from toxsieve_trainer.fit.transformer import TransformerNetwork
from toxsieve_trainer.recipe import Inherited, Trained

log = logging.getLogger(__name__)

Weights = dict[str, Tensor]

CHECKPOINT_SECONDS = 60.0
# Few different shapes let the CPU's kernels be reused.
_PAD_MULTIPLE = 4


def fit(
    name: str,
    model: Model,
    member: Trained,
    examples: Examples,
    *,
    teacher: Logits,
    checkpoint: Checkpoint,
    device: torch.device,
    seed: int,
) -> Model:
    """Trains `model` in place, going on from the checkpoint if there is one."""
    network = model.network.to(device).train()
    for module in network.modules():
        if isinstance(module, TransformerNetwork):
            # Moving only the words that training meets would part them from all the others.
            module.model.get_input_embeddings().requires_grad_(False)
    learned = {key: value for key, value in network.named_parameters() if value.requires_grad}
    groups = _parameter_groups(network, learned.values(), member)
    paces = [group.pop("pace", 1.0) for group in groups]
    optimiser = torch.optim.AdamW(groups, weight_decay=member.weight_decay, fused=True)
    scaler = torch.GradScaler(device.type, enabled=half_precision(device) == torch.float16)

    tokens = model.encode(examples.texts.tolist())
    loss_of = Loss.of(examples, member, teacher)
    widths = windows.plan(tokens.lengths, model.window)[1]
    batches = plan_batches(widths, draw_chances(examples, member), member, seed)

    done = 0
    kept: list[Weights] = []
    if saved := checkpoint.load():
        done, kept = saved["done"], saved["kept"]
        network.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        scaler.load_state_dict(saved["scaler"])
        log.info(f"{name}: resuming at step {done} of {len(batches)}")

    last_saved, recent_loss = time.monotonic(), None
    bar = tqdm(
        range(done, len(batches)),
        f"training {name}",
        len(batches),
        initial=done,
        unit=" steps",
        smoothing=0.01,
        mininterval=1 if sys.stderr.isatty() else 20,
    )
    for step in bar:
        # Seeding each step makes a resumed run the same as an unbroken one.
        torch.manual_seed(seed + step)
        for group, pace in zip(optimiser.param_groups, paces, strict=True):
            group["lr"] = pace * learning_rate(step, len(batches), member)
        rows = batches[step]
        loss = loss_of(_row_logits(model, tokens.select(rows), member, device), rows)
        if not loss.isfinite():
            raise SettingsError(f"training {name} diverged at step {step}: lower its learning_rate")
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(learned.values(), 1.0)
        scaler.step(optimiser)
        scaler.update()

        recent_loss = (
            loss.item() if recent_loss is None else 0.99 * recent_loss + 0.01 * loss.item()
        )
        bar.set_postfix_str(f"loss {recent_loss:.3f}", refresh=False)
        if ends_cycle(step, len(batches), member) and member.cycles > 1:
            kept.append({key: value.detach().cpu().clone() for key, value in learned.items()})
        if step + 1 == len(batches) or time.monotonic() - last_saved >= CHECKPOINT_SECONDS:
            state = {"optimiser": optimiser.state_dict(), "scaler": scaler.state_dict()}
            checkpoint.save({"done": step + 1, "kept": kept, "weights": learned, **state})
            last_saved = time.monotonic()
    optimiser.zero_grad()
    network.cpu().eval()
    return _finish(model, kept, member)


def _parameter_groups(
    network: nn.Module, learned: Iterable[Tensor], member: Trained
) -> list[dict[str, Any]]:
    """Trained word vectors can be far larger than other weights, and hardly move at their rate."""
    if not isinstance(member, Inherited) or member.vector_pace is None:
        return [{"params": list(learned)}]
    tables = {m.table for m in network.modules() if isinstance(m, Vectors) and m.table is not None}
    return [
        {"params": [each], "pace": member.vector_pace * each.std().item(), "weight_decay": 0.0}
        if each in tables
        else {"params": [each]}
        for each in learned
    ]


def _row_logits(model: Model, tokens: Tokens, member: Trained, device: torch.device) -> Tensor:
    """As in serving, a row's logit is that of its worst window."""
    pieces, owners = windows.cut(tokens, model.window, member.most_windows)
    logits = model.forward(windows.pad(pieces, model.encoder, _PAD_MULTIPLE), device)
    places = torch.from_numpy(owners).to(device).unsqueeze(1).expand_as(logits)
    return logits.new_zeros(len(tokens), HEADS).scatter_reduce(
        0, places, logits, "amax", include_self=False
    )


def _finish(model: Model, kept: list[Weights], member: Trained) -> Model:
    """Combines the cycles' weights as the recipe asks, and folds any projection."""
    voters = [model.network]
    if kept and member.ensembling == "weights":
        mean = {key: torch.stack([each[key] for each in kept]).mean(dim=0) for key in kept[0]}
        model.network.load_state_dict(mean, strict=False)
    elif member.ensembling == "predictions":
        for weights in kept[:-1]:
            shared = {id(buffer): buffer for buffer in model.network.buffers()}
            voters.append(deepcopy(model.network, shared))
            voters[-1].load_state_dict(weights, strict=False)

    shape = msgspec.structs.replace(model.architecture, voters=len(voters))
    if isinstance(shape, EmbeddedShape) and shape.projection:
        for voter in voters:
            assert isinstance(voter, Pooled)
            voter.vectors.fold()
        shape = msgspec.structs.replace(
            shape, width=shape.projection, frozen=False, projection=None
        )
    network = Committee(voters) if len(voters) > 1 else model.network
    return replace(model, network=network, architecture=shape)

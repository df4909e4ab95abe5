"""Choose a threshold on your own labelled sample, and write it to a policy file."""

import argparse
from pathlib import Path

import numpy as np

from toxsieve.errors import InputError, SettingsError
from toxsieve.records import LABELS, TOXICITY
from toxsieve.scoring.cascade import Cascade
from toxsieve.scoring.onnx_runtime import OnnxRuntime
from toxsieve.scoring.policy import PolicyFile
from toxsieve.settings import ColumnSettings, LabelSettings, ModelSettings
from toxsieve.snapshot.registry import open_snapshot
from toxsieve_trainer.calibrate import thresholds
from toxsieve_trainer.data.examples import CUT
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import in_chunks


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="A labelled, random sample of your traffic.")
    goals = parser.add_mutually_exclusive_group(required=True)
    goals.add_argument("--precision", type=_share, help="This share of flags should be right.")
    goals.add_argument("--recall", type=_share, help="Flag this share of what is toxic.")
    goals.add_argument("--budget", type=_share, help="Flag at most this share of all comments.")
    parser.add_argument("--action", choices=["review", "block"], default="review")
    parser.add_argument("--label", choices=LABELS, default=TOXICITY)
    parser.add_argument("--community", help="Set it for this community alone.")
    parser.add_argument(
        "--output", type=Path, help="The policy file to make or change. Without it, print one."
    )
    for group in (ModelSettings, ColumnSettings, LabelSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    import tomlkit

    output: Path | None = arguments.output
    document = tomlkit.document()
    if output and output.exists():
        PolicyFile.read(output)
        document = tomlkit.parse(output.read_text(encoding="utf-8-sig"))
    rows = _scored(arguments)
    threshold = _choose(rows, arguments)
    table = document
    for key in ["communities", arguments.community] * bool(arguments.community) + [arguments.label]:
        table = table.setdefault(key, {})
    table[arguments.action] = threshold
    review, block = table.get("review", "never"), table.get("block", "never")
    if "never" not in (review, block) and block < review:
        raise InputError(f"block ({block}) would be below review ({review}): change {output} first")
    found = rows.decisions(threshold)
    summary = (
        f"On {len(rows.scores):,} rows, {threshold} gives precision {found.precision:.3f} and "
        f"recall {found.recall:.3f}, and takes {np.mean(rows.scores >= threshold):.1%} of them."
    )
    if output:
        output.write_text(tomlkit.dumps(document), encoding="utf-8")
        print(f"{summary}\nUse it with --policy {output}")
    else:
        print(f"# {summary}\n{tomlkit.dumps(document)}", end="")


def _scored(arguments: argparse.Namespace) -> Scored:
    """By the ensemble, which decides every comment near a threshold."""
    settings = ModelSettings.resolve(arguments)
    snapshot = open_snapshot(settings.registry)
    if arguments.label not in (labels := list(snapshot.manifest.scoring.ensemble)):
        raise SettingsError(f"the model scores {', '.join(labels)}, but not {arguments.label}")
    loader = Loader(ColumnSettings.resolve(arguments), LabelSettings.resolve(arguments))
    examples = loader.labelled([arguments.file])
    if arguments.label not in examples.labels:
        raise InputError(f"{arguments.file} needs rows with and without {arguments.label}")
    targets = examples.targets[:, LABELS.index(arguments.label)]
    known = ~np.isnan(targets)
    cascade = Cascade(snapshot, OnnxRuntime(settings.device))
    chunks = in_chunks(lambda c: cascade.score(c, "ensemble")[0], examples.texts[known].tolist())
    scores = np.concatenate(chunks)[:, labels.index(arguments.label)]
    return Scored(scores, targets[known] >= CUT, np.ones(len(scores)))


def _choose(rows: Scored, arguments: argparse.Namespace) -> float:
    if arguments.recall:
        return thresholds.for_recall(rows, arguments.recall)
    if arguments.budget:
        return thresholds.for_budget(rows, arguments.budget)
    if (threshold := thresholds.precise(rows, arguments.precision, above=0)) is None:
        raise InputError(
            f"no threshold has a precision of {arguments.precision} over "
            f"{thresholds.FEWEST_FLAGGED} rows or more: ask for less, or label more"
        )
    return threshold


def _share(text: str) -> float:
    share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < share <= 1:
        raise argparse.ArgumentTypeError("must be above 0 and at most 1, or a percentage")
    return share

"""The figures laid out as tables, once for both the terminal and the report."""

from dataclasses import dataclass

from toxsieve_trainer.evaluate.figures import Figures
from toxsieve_trainer.evaluate.serving import CASCADE

_TITLES = {"auc": "AUC", "f1": "F1", "bpsn": "BPSN", "bnsp": "BNSP"}


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]


def title(name: str) -> str:
    return " ".join(_TITLES.get(word, word) for word in name.split("_"))


def headline(figures: Figures) -> str:
    block = figures.thresholds.block
    return (
        f"Snapshot {figures.model} on {figures.rows:,} rows, "
        f"{figures.toxic_rows / figures.rows:.1%} toxic. "
        f"Review from {figures.thresholds.review:.3f}, "
        f"block {'never' if block is None else f'from {block:.3f}'}. "
        f"{figures.share_escalated:.1%} escalated."
    )


def grids(figures: Figures) -> list[Grid]:
    served = figures.stages[CASCADE]
    every = [
        Grid(
            "Toxicity, with 95% intervals. The cascade is what is served.",
            ["", *map(title, figures.stages)],
            [
                [title(metric), *(str(stage.metrics[metric]) for stage in figures.stages.values())]
                for metric in served.metrics
            ],
        ),
        Grid(
            "AUC by identity, as served",
            ["identity", "rows", "subgroup", "BPSN", "BNSP"],
            [
                [name, f"{figures.identity_rows[name]:,}", *map(str, aucs.values())]
                for name, aucs in served.identities.items()
            ],
        ),
        Grid(
            "Subtypes, as served",
            ["label", "AUC"],
            [[label, str(auc)] for label, auc in figures.subtype_auc.items()],
        ),
    ]
    return [grid for grid in every if grid.rows]

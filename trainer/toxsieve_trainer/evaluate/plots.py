"""The report's plots, as SVG."""

from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toxsieve_trainer.evaluate.figures import Evaluation
from toxsieve_trainer.evaluate.serving import CASCADE
from toxsieve_trainer.evaluate.tables import title

_CURVE_POINTS = 500


def draw_plots(evaluation: Evaluation) -> dict[str, bytes]:
    """Those that the file's labels allow, by title."""
    painters = {"Calibration": _calibration}
    if evaluation.toxicity[CASCADE].has_both_classes:
        painters = {"Precision and recall": _precision_recall, **painters}
        if evaluation.figures.identity_rows:
            painters["AUC by identity"] = _identities
    plots = {}
    for name, paint in painters.items():
        figure = Figure(figsize=(4.8, 4.2), layout="constrained")
        axes = figure.add_subplot()
        paint(axes, evaluation)
        axes.grid(alpha=0.25)
        figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
        figure.savefig(svg := BytesIO(), format="svg")
        plots[name] = svg.getvalue()
    return plots


def _precision_recall(axes: Axes, evaluation: Evaluation) -> None:
    for name, rows in evaluation.toxicity.items():
        curve = rows.curve()
        shown = np.linspace(0, len(curve.thresholds) - 1, _CURVE_POINTS).astype(int)
        axes.plot(curve.recall[shown], curve.precision[shown], label=title(name), **_style(name))
    thresholds = evaluation.figures.thresholds
    for action, marker, at in (
        ("review", "o", thresholds.review),
        ("block", "s", thresholds.block),
    ):
        if at is not None:
            point = evaluation.toxicity[CASCADE].decisions(at)
            axes.plot(point.recall, point.precision, f"k{marker}", label=action, zorder=4)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.01))


def _calibration(axes: Axes, evaluation: Evaluation) -> None:
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, rows in evaluation.toxicity.items():
        predicted, observed, _ = rows.reliability()
        axes.plot(predicted, observed, marker=".", label=title(name), **_style(name))
    axes.set(xlabel="mean score", ylabel="share that is toxic")


def _identities(axes: Axes, evaluation: Evaluation) -> None:
    groups = evaluation.figures.stages[CASCADE].identities
    for place, kind in enumerate(("subgroup", "bpsn", "bnsp")):
        heights = np.arange(len(groups)) + 0.2 * (place - 1)
        figures = [aucs[kind] for aucs in groups.values()]
        (dots,) = axes.plot([each.value for each in figures], heights, "o", label=title(kind))
        lows, highs = [each.low for each in figures], [each.high for each in figures]
        axes.hlines(heights, lows, highs, color=dots.get_color())
    axes.set_yticks(range(len(groups)), list(groups), parse_math=False)
    axes.invert_yaxis()
    axes.set(xlabel="AUC")


def _style(stage: str) -> dict[str, Any]:
    return {"linewidth": 2.2, "zorder": 3} if stage == CASCADE else {"linewidth": 1}

"""One self-contained HTML page: tables, plots and the worst mistakes."""

from base64 import b64encode
from pathlib import Path

import jinja2
import numpy as np

from toxsieve_trainer.evaluate.figures import Evaluation
from toxsieve_trainer.evaluate.plots import draw_plots
from toxsieve_trainer.evaluate.serving import CASCADE
from toxsieve_trainer.evaluate.tables import grids, headline

_MISTAKES_SHOWN = 15


def render_report(evaluation: Evaluation) -> str:
    served = evaluation.toxicity[CASCADE]
    flagged = served.scores >= evaluation.figures.thresholds.review

    def worst(*, toxic: bool) -> list[tuple[float, str]]:
        wrong = np.flatnonzero((served.positive == toxic) & (flagged != toxic))
        order = np.argsort(served.scores[wrong] * (1 if toxic else -1))
        rows = wrong[order[:_MISTAKES_SHOWN]]
        return list(zip(served.scores[rows], evaluation.examples.texts[rows], strict=True))

    page = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return templates.from_string(page).render(
        headline=headline(evaluation.figures),
        grids=grids(evaluation.figures),
        plots={name: b64encode(svg).decode() for name, svg in draw_plots(evaluation).items()},
        mistakes={
            "Labelled harmless, but flagged": worst(toxic=False),
            "Labelled toxic, but allowed": worst(toxic=True),
        },
    )

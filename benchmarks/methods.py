"""What each training method does to a small recurrent member, on held-out files.

python -m benchmarks.methods --data civil_comments.csv.gz --vectors vectors.txt \
    --news news.csv.gz --identity identity.csv.gz --work FOLDER

Finished runs are kept in the work folder, so the command can be stopped and started again.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from toxsieve.scoring.onnx_runtime import CPU
from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.data.split import split
from toxsieve_trainer.evaluate.figures import evaluate
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import CASCADE
from toxsieve_trainer.recipe import Recipe
from toxsieve_trainer.train import train

NEWS_RATE = 0.09
MEMBER = {
    "kind": "recurrent",
    "width": 64,
    "lstm": 48,
    "gru": 24,
    "epochs": 2,
    "learning_rate": 4e-3,
}
CHANGES: dict[str, dict[str, dict[str, Any]]] = {
    "Baseline": {},
    "No look-up chain": {"words": {"look_up_chain": False}},
    "No token features": {"words": {"features": []}},
    "No auxiliary targets": {"member": {"auxiliary_targets": False}},
    "Identity weights": {"member": {"identity_weights": True}},
    "Three cycles, the last alone": {"member": {"cycles": 3}},
    "Three cycles, predictions averaged": {"member": {"cycles": 3, "ensembling": "predictions"}},
    "Three cycles, weights averaged": {"member": {"cycles": 3, "ensembling": "weights"}},
    "Threshold by subsampling": {"recipe": {"threshold": "subsample"}},
    "Threshold out of fold": {"recipe": {"threshold": "out_of_fold", "folds": 3}},
}


def make_recipe(change: dict[str, dict[str, Any]], vectors: Path, seed: int) -> Recipe:
    fields = {
        "seed": seed,
        "threshold": "best_f1",
        "validation_share": 0.01,
        "words": {"vectors": [str(vectors)], "common_words": 50_000, **change.get("words", {})},
        "members": {"recurrent": MEMBER | change.get("member", {})},
    }
    return msgspec.convert(fields | change.get("recipe", {}), Recipe)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "vectors", "news", "identity", "work"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    loader = Loader(ColumnSettings(), LabelSettings())
    data, news, identity = (
        loader.labelled([path]) for path in (arguments.data, arguments.news, arguments.identity)
    )
    toxic_share = news.toxic.mean()
    as_traffic = np.where(news.toxic, NEWS_RATE / toxic_share, (1 - NEWS_RATE) / (1 - toxic_share))

    def measure(recipe: Recipe) -> list[float]:
        rows = split(data, recipe.validation_share)
        snapshot = train(recipe, *rows, checkpoints=arguments.work, device=torch.device("cpu"))
        on_news, on_identity = (
            evaluate(snapshot, each, runtime=CPU, resamples=0) for each in (news, identity)
        )
        review = snapshot.manifest.scoring.thresholds.review
        traffic = Scored(on_news.toxicity[CASCADE].scores, news.toxic, as_traffic)
        bias = on_identity.figures.stages[CASCADE].metrics["bias_score"].value
        return [traffic.auc(), bias, traffic.decisions(review).f1, review]

    saved = arguments.work / "results.json"
    results = json.loads(saved.read_text()) if saved.exists() else {}
    for seed in range(arguments.seeds):
        for name, change in CHANGES.items():
            if len(results.setdefault(name, [])) <= seed:
                results[name].append(measure(make_recipe(change, arguments.vectors, seed)))
                saved.write_text(json.dumps(results))

    print("| Method | News AUC | Bias score | News F1 | Threshold |\n|---|---|---|---|---|")
    for name, runs in results.items():
        cells = (f"{np.mean(each):.3f} ± {np.std(each):.3f}" for each in zip(*runs, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

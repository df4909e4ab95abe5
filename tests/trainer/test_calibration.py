from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from toxsieve.records import LABELS
from toxsieve.scoring.cascade import calibrated
from toxsieve.snapshot.manifest import Thresholds
from toxsieve_trainer.calibrate import thresholds
from toxsieve_trainer.calibrate.blend import fit_calibration
from toxsieve_trainer.data.load import examples_from
from toxsieve_trainer.evaluate.metrics import Scored
from toxsieve_trainer.evaluate.serving import distance_to
from toxsieve_trainer.recipe import Stratum


def honest(count, seed):
    """Scores that are the true probabilities."""
    random = np.random.default_rng(seed)
    scores = random.beta(0.5, 2, count)
    return Scored(scores, random.random(count) < scores, np.ones(count))


@pytest.fixture
def members():
    """The truth is 2 * sharp - 1; `noise` knows nothing."""
    random = np.random.default_rng(0)
    logits = {name: random.normal(size=(8_000, len(LABELS))) for name in ("sharp", "noise")}
    targets = (random.random((8_000, len(LABELS))) < expit(2 * logits["sharp"] - 1)).astype("f4")
    rows = examples_from(
        list(map(str, range(8_000))), targets, [Stratum()] * 8_000, representative=True
    )
    return logits, dict.fromkeys(logits, LABELS), rows


def test_fitted_blend_weights_find_the_truth(members):
    logits, knows, rows = members
    blend = fit_calibration(logits, knows, ["toxicity"], rows)["toxicity"]
    assert blend.weights == pytest.approx({"sharp": 2, "noise": 0}, abs=0.12)
    assert blend.bias == pytest.approx(-1, abs=0.1)


def test_given_blend_weights_keep_their_ratio(members):
    logits, knows, rows = members
    blend = fit_calibration(logits, knows, ["toxicity"], rows, {"sharp": 3, "noise": 1})["toxicity"]
    assert blend.weights["sharp"] == pytest.approx(3 * blend.weights["noise"])


def test_a_member_has_no_say_on_a_label_that_it_lacks(members):
    logits, knows, rows = members
    blends = fit_calibration(logits, knows | {"noise": ["toxicity"]}, ["toxicity", "threat"], rows)
    assert list(blends["threat"].weights) == ["sharp"]


def test_scores_are_calibrated_to_the_natural_rate_not_the_samples(members):
    logits, knows, rows = members
    rows = replace(rows, natural_rate=np.full(len(rows), 0.05, "f4"))
    scores = calibrated(logits, fit_calibration(logits, knows, ["toxicity"], rows))[:, 0]
    in_traffic = 0.05 * scores[rows.toxic].mean() + 0.95 * scores[~rows.toxic].mean()
    assert in_traffic == pytest.approx(0.05, abs=0.002)


def test_no_threshold_has_a_better_f1_than_the_best():
    rows = honest(200, seed=0)
    best = f1_score(rows.positive, rows.scores >= thresholds.best_f1(rows))
    assert best == max(f1_score(rows.positive, rows.scores >= each) for each in rows.scores)


def test_subsampling_gives_a_steadier_threshold():
    samples = [honest(600, seed) for seed in range(25)]
    plain = [thresholds.best_f1(rows) for rows in samples]
    subsampled = [thresholds.subsampled_f1(rows, seed=0) for rows in samples]
    assert np.std(subsampled) < 0.8 * np.std(plain)
    assert np.mean(subsampled) == pytest.approx(np.mean(plain), abs=0.05)


def test_ranks_cancel_shifts_between_folds():
    folds, final = [honest(3_000, seed) for seed in range(3)], honest(3_000, seed=9)
    shifted = [replace(fold, scores=fold.scores * (n + 1) + 5 * n) for n, fold in enumerate(folds)]
    threshold = thresholds.out_of_fold_f1(shifted, final)
    assert threshold == thresholds.out_of_fold_f1(folds, final)
    # On true probabilities the best threshold is half the best F1.
    assert threshold == pytest.approx(final.decisions(threshold).f1 / 2, abs=0.06)


def test_blocking_needs_the_precision_and_enough_rows_to_show_it():
    rows = honest(20_000, seed=0)
    block = thresholds.precise(rows, 0.8, above=0.3)
    assert rows.decisions(block).precision >= 0.8 > rows.decisions(block - 0.05).precision
    lucky = Scored(np.linspace(1, 0, 100), np.arange(100) < 3, np.ones(100))
    assert thresholds.precise(lucky, 0.9, above=0.3) is None


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
@pytest.mark.parametrize("block", [0.9, None])
def test_the_margin_holds_its_share_of_traffic_around_the_thresholds(block, share):
    rows = honest(5_000, seed=0)
    distances = distance_to(rows.scores, Thresholds(0.3, block))
    margin = thresholds.margin(Scored(distances, rows.positive, rows.weights), share)
    assert np.mean(distances < margin) == pytest.approx(share, abs=0.002)
    assert distance_to(np.array([0.3, 0.9]), Thresholds(0.3, block)).min() == 0


def test_thresholds_for_a_recall_and_for_a_budget():
    rows = Scored(np.array([0.9, 0.8, 0.8, 0.4, 0.1]), np.array([1, 0, 1, 1, 0], bool), np.ones(5))
    assert [thresholds.for_recall(rows, recall) for recall in (0.3, 0.6, 1)] == [0.9, 0.8, 0.4]
    assert [thresholds.for_budget(rows, share) for share in (0.1, 0.5, 0.6)] == [1, 0.9, 0.8]

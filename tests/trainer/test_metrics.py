import math

import numpy as np
import pytest
from sklearn import calibration, metrics

from toxsieve_trainer.evaluate.metrics import GroupAucs, Scored, bias_score


def scored(scores, positive):
    return Scored(np.array(scores, float), np.array(positive, bool), np.ones(len(scores)))


@pytest.mark.parametrize("seed", range(10))
def test_metrics_agree_with_scikit_learn_on_tied_and_weighted_rows(seed):
    random = np.random.default_rng(seed)
    scores = random.random(300).round(1 + seed % 3)
    truth = random.random(300) < scores
    weights = random.integers(0, 4, 300).astype(float)
    rows, weighted = Scored(scores, truth, weights), {"sample_weight": weights}

    assert rows.auc() == pytest.approx(metrics.roc_auc_score(truth, scores, **weighted))
    assert rows.average_precision() == pytest.approx(
        metrics.average_precision_score(truth, scores, **weighted)
    )
    found = rows.decisions(0.4)
    assert (found.precision, found.recall, found.f1) == pytest.approx(
        metrics.precision_recall_fscore_support(truth, scores >= 0.4, average="binary", **weighted)[
            :3
        ]
    )


def test_reliability_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.random(500)
    truth = random.random(500) < scores**2
    predicted, observed, _ = scored(scores, truth).reliability()
    np.testing.assert_allclose(
        [observed, predicted], calibration.calibration_curve(truth, scores, n_bins=10)
    )


def test_a_small_case_worked_out():
    rows = scored([0.95, 0.95, 0.65, 0.15], [1, 0, 1, 0])
    # Of the four pairs, two are in order, one is tied and one is not.
    assert rows.auc() == 2.5 / 4
    assert rows.average_precision() == pytest.approx(0.5 * 1 / 2 + 0.5 * 2 / 3)
    assert rows.decisions(0.65).f1 == pytest.approx(4 / 5)
    assert rows.calibration_error() == pytest.approx((2 * 0.45 + 0.35 + 0.15) / 4)


def test_the_bias_score_worked_out():
    # The group's harmless 0.7 outranks the background's toxic 0.6, which only BPSN sees.
    rows = scored([0.9, 0.7, 0.2, 0.8, 0.6, 0.1], [1, 0, 0, 1, 1, 0])
    group = rows.group_aucs(np.array([1, 1, 1, 0, 0, 0], bool))
    assert group == GroupAucs(subgroup=1.0, bpsn=0.75, bnsp=1.0)
    bpsn = ((0.75**-5 + 1) / 2) ** -0.2
    score = bias_score(rows.auc(), {"a": group, "b": GroupAucs(1, 1, 1)})
    assert score == pytest.approx((8 / 9 + 1 + bpsn + 1) / 4)


def test_what_is_undefined_is_nan_not_a_number_made_up():
    harmless = scored([0.1, 0.2], [0, 0])
    assert math.isnan(harmless.auc())
    assert math.isnan(harmless.average_precision())
    assert math.isnan(harmless.decisions(0.5).precision)
    partial = {"a": GroupAucs(0.8, 0.8, 0.8), "b": GroupAucs(math.nan, 0.8, math.nan)}
    assert bias_score(0.8, partial) == pytest.approx(0.8)

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from antrules.data.metrics import concordant_pairs
from antrules.study.answers import Predictions, Truth
from antrules.study.intervals import Sample
from antrules.study.results import assess


def test_weighted_figures_for_classes_match_scikit_learn():
    chance = np.random.default_rng(0)
    truth = chance.integers(0, 4, 200)
    weights = chance.random(200)
    scores = chance.integers(1, 4, (200, 4)) + np.eye(4)[truth]
    scores /= scores.sum(axis=1, keepdims=True)
    said = scores.argmax(axis=1)
    results = assess(
        Truth("classes", truth, tuple("abcd")), Predictions(said, scores, True), Sample(weights, np.ones(200))
    )
    weighted = {"sample_weight": weights}
    assert results.auc == pytest.approx(metrics.roc_auc_score(truth, scores, multi_class="ovr", **weighted))
    assert results.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, said, **weighted))
    assert results.log_loss == pytest.approx(metrics.log_loss(truth, scores, **weighted))
    assert results.log_loss_skill == pytest.approx(metrics.d2_log_loss_score(truth, scores, **weighted))
    assert results.confusion == pytest.approx(metrics.confusion_matrix(truth, said, **weighted))


def test_weighted_figures_for_amounts_match_scikit_learn():
    truth, errors, weights = np.random.default_rng(0).random((3, 100))
    said = truth + errors / 3
    results = assess(Truth("amount", truth), Predictions(said), Sample(weights, np.ones(100)))
    assert results.r2 == pytest.approx(metrics.r2_score(truth, said, sample_weight=weights))
    assert results.rmse == pytest.approx(metrics.root_mean_squared_error(truth, said, sample_weight=weights))


@pytest.mark.parametrize("n_risks", [1, 2, 7, 1000])
def test_concordance_matches_a_count_of_every_pair(n_risks):
    chance = np.random.default_rng(n_risks)
    times = chance.integers(0, 20, 150)
    events = chance.random(150) < 0.6
    risks = chance.integers(0, n_risks, 150)
    weights = chance.random(150)
    outlasts = (times[:, None] < times) | ((times[:, None] == times) & ~events)
    pairs = np.outer(weights * events, weights) * outlasts
    in_order = (np.sign(risks[:, None] - risks) + 1) / 2
    assert concordant_pairs(times, events, risks, weights) == pytest.approx(((pairs * in_order).sum(), pairs.sum()))


def test_scores_of_different_folds_are_not_compared():
    truth = Truth("survival", np.array([[1, 1], [2, 1], [3, 1], [4, 1.0]]))
    risks = Predictions(np.array([2, 1, 20, 10.0]))
    assert assess(truth, risks, Sample(np.ones(4), np.ones(4)), np.array([0, 0, 1, 1])).concordance == 1


def test_a_group_of_like_rows_counts_as_one_row():
    hits = (np.arange(200) < 140).repeat(5)
    interval = Sample(np.ones(1000), np.ones(1000), np.arange(1000) // 5).rate(hits)[1:]
    assert interval == pytest.approx(tuple(binomtest(140, 200).proportion_ci(method="wilson")), abs=0.001)


def test_intervals_for_groups_cover_the_truth_nineteen_times_in_twenty():
    chance = np.random.default_rng(0)
    units = np.arange(30).repeat(chance.integers(1, 20, 30))
    sample = Sample(np.ones(len(units)), np.ones(len(units)), units)
    intervals = [sample.rate(chance.random(len(units)) < chance.beta(1.4, 0.6, 30)[units])[1:] for _ in range(600)]
    assert 0.92 <= np.mean([low <= 0.7 <= high for low, high in intervals]) <= 0.98

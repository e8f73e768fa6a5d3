"""The report's figures, against scikit-learn, SciPy and worked examples."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from antrules.study.answers import Predictions, Truth
from antrules.study.intervals import Sample
from antrules.study.measures.bands import bands
from antrules.study.measures.protected import grouped
from antrules.study.measures.risk import Risk
from antrules.study.results import assess
from antrules.study.review.proxies import cramers_v


def plain(n_rows):
    return Sample(np.ones(n_rows), np.ones(n_rows))


def risks_and_events(n_digits):
    chance = np.random.default_rng(0)
    risks = chance.beta(1, 5, 2000).round(n_digits)
    return risks, chance.random(2000) < risks


@pytest.mark.parametrize("n_digits", [1, 12])
def test_curves_agree_with_scikit_learn_on_weighted_rows(n_digits):
    risks, is_event = risks_and_events(n_digits)
    weights = np.random.default_rng(1).uniform(0.2, 3, 2000)
    predictions = Predictions((risks > 0.5) * 1, np.column_stack([1 - risks, risks]), True)
    results = assess(Truth("classes", is_event * 1, (0, 1)), predictions, Sample(weights, np.ones(2000)))
    risk = results.risk
    alarms, recalls, _ = metrics.roc_curve(is_event, risks, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(risk.curve[["false_alarm_rate", "recall"]].T, [alarms, recalls])
    assert results.headline.value == pytest.approx(metrics.roc_auc_score(is_event, risks, sample_weight=weights))
    outline = risk.outline(50)
    assert len(outline) < 150
    assert np.trapezoid(outline["recall"], outline["false_alarm_rate"]) == pytest.approx(results.auc, abs=0.003)
    precision = metrics.average_precision_score(is_event, risks, sample_weight=weights)
    assert risk.average_precision == pytest.approx(precision)
    assert risk.brier == pytest.approx(metrics.brier_score_loss(is_event, risks, sample_weight=weights))
    json.dumps(results.to_dict(), allow_nan=False)


@pytest.mark.parametrize("n_digits", [1, 12])
def test_ks_agrees_with_scipy(n_digits):
    risks, is_event = risks_and_events(n_digits)
    expected = stats.ks_2samp(risks[is_event], risks[~is_event], method="asymp").statistic
    assert Risk(is_event, risks, plain(2000)).ks == pytest.approx(expected)


def test_calibration_agrees_with_scikit_learn():
    risks, is_event = risks_and_events(12)
    risk = Risk(is_event, risks, plain(2000))
    rates, predicted = calibration_curve(is_event, risks, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(risk.bands[["rate", "predicted"]][::-1].T, [rates, predicted])
    assert risk.calibration_error == pytest.approx(np.abs(rates - predicted).mean())


def test_gains_and_cutoffs_by_hand():
    risks = np.repeat([0.6, 0.2, 0.05], [10, 20, 70])
    risk = Risk(np.isin(np.arange(100), [0, 1, 2, 3, 4, 10, 11, 12, 30, 31]), risks, plain(100))
    expected = [[5, 1.5, 2 / 7], [0.1, 0.3, 1], [0.5, 0.8, 1]]
    np.testing.assert_allclose(risk.bands[["lift", "flagged", "caught"]].T, expected)
    cutoffs = risk.cutoffs(miss_cost=5)
    assert cutoffs[["cutoff", "missed", "false_alarms"]].to_numpy().tolist() == [
        [0.6, 5, 5],
        [0.2, 2, 22],
        [0.05, 0, 90],
    ]
    assert cutoffs["cost"].tolist() == pytest.approx([0.30, 0.32, 0.90])
    assert risk.usual_costs == (9, 1)


def test_equal_scores_share_a_band():
    scores = np.append(np.zeros(55), np.arange(1, 46))
    parts = bands(scores, np.ones(100))
    assert [len(rows) for rows in parts] == [55, 5, 10, 10, 10, 10]


def test_amounts_agree_with_scikit_learn_and_scipy():
    chance = np.random.default_rng(0)
    predicted = np.sort(chance.normal(size=500))
    actual = predicted + chance.normal(size=500)
    results = assess(Truth("amount", actual), Predictions(predicted), plain(500))
    assert results.r2 == pytest.approx(metrics.r2_score(actual, predicted))
    assert results.mae == pytest.approx(metrics.mean_absolute_error(actual, predicted))
    lowest = results.bands.iloc[0]
    assert lowest["rmse"] == pytest.approx(metrics.root_mean_squared_error(actual[:50], predicted[:50]))
    interval = stats.ttest_1samp(actual[:50], 0).confidence_interval()
    assert (lowest["low"], lowest["high"]) == pytest.approx(tuple(interval))
    resampled = stats.bootstrap(
        (actual, predicted), metrics.r2_score, paired=True, n_resamples=300, method="basic", rng=0
    )
    assert results.headline[2:4] == pytest.approx(tuple(resampled.confidence_interval), abs=0.02)


def survival_results(times, is_event, scores, sample):
    return assess(Truth("survival", np.column_stack([times, is_event])), Predictions(scores), sample)


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_survival_curves_agree_with_scipy():
    chance = np.random.default_rng(0)
    scores = chance.integers(0, 3, 600).astype(float)
    lives = np.ceil(chance.exponential(40 / 2**scores))
    ends = chance.integers(1, 60, 600)
    times = np.minimum(lives, ends)
    survival = survival_results(times, lives <= ends, scores, plain(600)).survival
    for band, curve in survival.curves.query("0 < survival < 1").groupby("band"):
        rows = scores == 3 - band
        expected = stats.ecdf(stats.CensoredData.right_censored(times[rows], (lives > ends)[rows])).sf
        low, high = expected.confidence_interval(method="log-log")
        for name, function in {"survival": expected, "low": low, "high": high}.items():
            np.testing.assert_allclose(curve[name], function.evaluate(curve["time"]))
        assert survival.bands["rate"][band - 1] == pytest.approx(1 - expected.evaluate(survival.horizon))


def test_counts_give_the_survival_of_the_rows_that_they_stand_for():
    times = np.array([1.0, 2, 2, 3, 5])
    is_event = np.array([1, 0, 1, 1, 0])
    counts = np.array([2, 1, 3, 2, 2])
    summed = survival_results(times, is_event, np.zeros(5), Sample(counts * 1.0, counts * 1.0)).survival
    spelt = survival_results(times.repeat(counts), is_event.repeat(counts), np.zeros(10), plain(10)).survival
    at = np.array([0.5, 1, 2, 4, 6])
    found = summed.estimates(np.arange(5), at)
    np.testing.assert_allclose(found["survival"], [1, 0.8, 0.5, 0.25, np.nan])
    pd.testing.assert_frame_equal(found, spelt.estimates(np.arange(10), at))


def test_association_agrees_with_scipy_and_is_nothing_for_chance():
    chance = np.random.default_rng(0)
    first = chance.integers(0, 3, 20_000)
    second = first + chance.integers(0, 3, 20_000)
    expected = stats.contingency.association(stats.contingency.crosstab(first, second).count)
    assert cramers_v(first, second) == pytest.approx(expected, abs=0.001)
    assert cramers_v(first[:300], chance.integers(0, 100, 300)) < 0.2


def test_groups_of_people_name_no_one():
    values = pd.Series(["a"] * 9 + ["b"] * 20 + ["Ann", None])
    assert grouped(values).value_counts().to_dict() == {"b": 20, "a": 9, "(other)": 1, "(blank)": 1}
    assert list(grouped(pd.Series(range(20, 60))).categories) == ["20 to 29", "30 to 39", "40 to 49", "50 to 59"]

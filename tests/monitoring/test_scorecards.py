"""Monitoring and comparing scorecards of every task."""

import json

import numpy as np
import pandas as pd
import pytest

import antrules
from antrules.model.storage.loading import from_text

TASKS = {"risk": "scorecard", "grade": "scorecard", "amount": "scorecard-reg", "survival": "scorecard-survival"}


def cases(task, n_rows, seed, lift=0.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"age": random.integers(20, 80, n_rows), "smoker": random.choice(["no", "yes"], n_rows)})
    strain = (X["age"] - 50) / 20 + (X["smoker"] == "yes") + lift
    noisy = strain + random.logistic(size=n_rows)
    times = random.exponential(10 / np.exp(strain))
    ends = random.uniform(0, 30, n_rows)
    answers = {
        "risk": noisy > 2,
        "grade": pd.cut(noisy, [-99, 0, 1.5, 99], labels=["a", "b", "c"]).astype(str),
        "amount": 100 + 10 * noisy,
        "survival": pd.DataFrame({"time": np.minimum(times, ends), "died": (times < ends) * 1}),
    }
    return X, answers[task]


@pytest.fixture(scope="module", params=TASKS)
def fitted(request):
    task = request.param
    return task, antrules.make_learner(TASKS[task], random_state=0).fit(*cases(task, 2000, 0)).model_


def test_the_score_and_the_rates_are_watched(fitted):
    task, model = fitted
    X, y = cases(task, 3000, 1)
    quiet = antrules.monitor(model, X, y)
    assert not quiet.alerts and quiet.psi_of == "score"
    assert quiet.overall["rate"] == pytest.approx(quiet.overall["expected_rate"], rel=0.12)
    assert ("shifted", None) in [alert[:2] for alert in antrules.monitor(model, X.assign(smoker="yes")).alerts]
    lift = -1.5 if task == "grade" else 1
    assert {alert.kind for alert in antrules.monitor(model, *cases(task, 3000, 1, lift)).alerts} == {"rate"}


def test_a_printed_scorecard_is_watched_by_its_lines(fitted):
    task, model = fitted
    written = from_text(model.to_text())
    X, y = cases(task, 3000, 1)
    assert not antrules.monitor(written, X, y).alerts
    dead = antrules.monitor(written, X.assign(age=np.nan, smoker=None))
    assert [alert.subject for alert in dead.alerts if alert.kind == "stopped"] == list(range(1, model.n_rules + 1))


def test_a_fuller_scorecard_is_shown_to_be_better(fitted):
    task, model = fitted
    X, y = cases(task, 2000, 0)
    poor = antrules.make_learner(TASKS[task], random_state=0).fit(X[["smoker"]], y)
    results = antrules.diff(poor, model, *cases(task, 1500, 1))
    assert results.verdict == "better" and results.swaps["rows"].sum() == results.n_changed > 0
    assert results.rules.query("change == 'added'")["new_text"].str.contains("age").any()
    assert "<table>" in results.to_html() and json.dumps(results.to_dict(), allow_nan=False)
    assert antrules.diff(model, from_text(model.to_text()), X, y).n_changed == 0


def test_moved_points_and_slopes_are_matched():
    def card(end, points):
        return from_text(
            f"""Regression scorecard for cost. Add up every line that matches.
            Start at 100.
            1. ALWAYS +2 for each unit of age from 30 to {end}  [rows: 9]
            2. IF smoker = yes THEN +{points}  [rows: 5]
            Columns: age (number), smoker (category)
            Values of smoker: no, yes"""
        )

    X, _ = cases("amount", 500, 0)
    results = antrules.diff(card(60, 10), card(70, 15), X)
    assert results.rules["detail"].tolist() == ["age from 30 to 60 became age from 30 to 70", "+10 became +15"]
    assert results.swaps[["to", "rows"]].to_numpy().tolist() == [
        ["higher", ((X["age"] > 60) | (X["smoker"] == "yes")).sum()]
    ]

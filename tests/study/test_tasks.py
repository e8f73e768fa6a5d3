"""Experiments on amounts, survival, groups, time and weights, with simple estimators."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from study_learners import Threshold, logged_fits, noisy_table

from antrules import InputError, compare, estimate, evaluate, export, tune
from antrules.cli.commands import fit
from antrules.cli.main import run

QUIET = {"n_jobs": 1, "folds": 3, "progress": False}


@dataclass
class RiskModel:
    column: str
    target_columns: tuple[str, ...]
    task = "survival"
    n_rules = 1
    n_conditions = 1

    @property
    def origin(self):
        return {}

    @property
    def used_columns(self):
        return (self.column,)

    def predict(self, table):
        return table.series(table.names.index(self.column)).to_numpy()


class RiskLearner(BaseEstimator):
    """Takes one column as the risk."""

    task = "survival"

    def __init__(self, column="x"):
        self.column = column

    def fit(self, X, y):
        assert list(y) == ["months", "died"]
        self.model_ = RiskModel(self.column, tuple(y))
        return self

    def predict(self, X):
        return X[self.column].to_numpy()


class Scorecard:
    """A classifier in which no one rule decides."""

    task = "classes"
    target_columns = ("outcome",)
    classes = np.array(["no", "yes"])

    def predict(self, table):
        return self.classes[(table.series(0) > 0).to_numpy(int)]

    def predict_proba(self, table):
        risks = 1 / (1 + np.exp(-table.series(0).to_numpy()))
        return np.column_stack([1 - risks, risks])

    def explain(self, table):
        return pd.DataFrame({"prediction": self.predict(table), "score": 0, "text": ""})


def lives():
    table = noisy_table()[["x", "z"]]
    return table.assign(died=(np.arange(90) % 3 > 0).astype(int), months=np.exp(-table["x"]))


def test_survival_is_estimated_evaluated_compared_and_tuned():
    table = lives()
    answers = table[["months", "died"]]
    learner = RiskLearner().fit(table, answers)
    assert estimate(learner, table[["x", "z"]], answers).results.concordance == 1
    assert evaluate(learner, table, answers).concordance == 1
    comparison = compare(table, [RiskLearner("z"), RiskLearner()], duration="months", **QUIET)
    assert comparison.ranking().ranks.index[0] == "RiskLearner"
    assert "Concordance" in export.comparison_markdown(comparison)
    tuning = tune(table, RiskLearner("z"), duration="months", space={"column": ["x"]}, trials=2, **QUIET)
    assert (tuning.score, list(tuning.best["table 1"].values())) == ("concordance", [{"column": "x"}])
    with pytest.raises(InputError, match="'died', row 2: '2' is not 1"):
        evaluate(learner, table, answers.replace({"died": {1: 2}}))


def test_fit_takes_a_duration(tmp_path, monkeypatch, capsys):
    lives().to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(fit, "new_learner", lambda *_: RiskLearner())
    assert run(["fit", str(tmp_path / "t.csv"), "--duration", "months", "--json"]) == 0
    held_out = json.loads(capsys.readouterr().out)["held_out"]
    assert (held_out["concordance"], held_out["rows"]) == (1, 90)


def test_a_scorecard_is_evaluated_without_a_record_for_each_rule():
    table = noisy_table()
    results = evaluate(Scorecard(), table, table["outcome"])
    assert results.accuracy == np.mean((table["x"] > 0) == (table["outcome"] == "yes"))
    assert "rules" not in results.to_dict()


def test_amounts_are_compared_by_r2_or_by_error():
    table = noisy_table()[["x", "z"]].assign(amount=lambda table: 3 * table["x"])
    comparison = compare(table, [DummyRegressor(), LinearRegression()], **QUIET)
    assert comparison.scores()["LinearRegression"].item() == pytest.approx(1)
    assert comparison.ranking("rmse").ranks.index[0] == "LinearRegression"
    with pytest.raises(InputError, match="choose r2 or rmse"):
        comparison.ranking("auc")


def test_log_loss_is_lowered():
    table = noisy_table().drop(columns="row")
    comparison = compare(table, [DummyClassifier(), LogisticRegression()], **QUIET)
    assert comparison.ranking("log_loss").ranks.index[0] == "LogisticRegression"
    assert "Savings in log loss" in export.comparison_markdown(comparison, "log_loss")
    tuning = tune(table, LogisticRegression(C=1e-4), space={"C": [1.0]}, trials=2, score="log_loss", **QUIET)
    assert list(tuning.best["table 1"].values()) == [{"C": 1.0}]


def test_outer_and_inner_folds_keep_groups_together_and_follow_time(tmp_path):
    table = noisy_table()
    table.attrs["use"] = ["row"]
    options = {"space": {"cut": [0.1]}, "trials": 1, **QUIET}
    tune(table, Threshold(log=tmp_path / "groups"), groups=np.arange(90) // 3, **options)
    tune(table, Threshold(log=tmp_path / "time"), order="row", **options)
    for _, rows in logged_fits(tmp_path / "groups"):
        assert len(rows) == 3 * len({row // 3 for row in rows})
    in_time = [rows for _, rows in logged_fits(tmp_path / "time")]
    assert len(in_time) > 9 and all(rows == set(range(len(rows))) for rows in in_time)


def test_compare_finds_a_key_unasked_and_says_so():
    chance = np.random.default_rng(0)
    owners = np.arange(600) // 5
    table = pd.DataFrame({"patient_id": owners, "x": chance.random(600), "y": chance.integers(0, 2, 120)[owners]})
    with pytest.warns(UserWarning, match="'patient_id'") as warned:
        assert compare(table, DecisionTreeClassifier(), **QUIET).scores().to_numpy().item() < 0.6
    assert any("group the rows" in str(warning.message) for warning in warned)


def test_weights_reach_the_learner_the_scores_and_the_stored_fits(tmp_path):
    counts = pd.DataFrame({"plan": list("aabb"), "n": [900, 100, 100, 900], "churn": list("ynyn")})
    options = {"sample_weight": "n", "output": tmp_path, **QUIET}
    assert compare(counts, DecisionTreeClassifier(), **options).scores().to_numpy().item() == pytest.approx(
        0.9, abs=0.01
    )
    assert compare(counts.assign(n=[800, 200, 100, 900]), DecisionTreeClassifier(), **options).n_reused == 0
    with pytest.raises(InputError, match="cannot learn from weighted rows"):
        compare(counts, KNeighborsClassifier(), **options)

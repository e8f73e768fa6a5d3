"""What an audit finds on tables whose faults are planted."""

import numpy as np
import pandas as pd
import pytest
from loan_tables import loans
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import confusion_matrix

from antrules import InputError, audit, evaluate, export, make_learner
from antrules.study.review.peers import HazardModel

pytestmark = pytest.mark.filterwarnings("ignore::antrules.learners.advice.NoRuleWarning")


def split(table):
    return table.drop(columns=["customer_id", "outcome"]), table["outcome"]


def failed(audited):
    return {check.name for check in audited.checks if not check.passed}


@pytest.fixture
def without_peers(monkeypatch):
    monkeypatch.setattr("antrules.study.audit.peers_of", lambda *_: None)


@pytest.fixture(scope="module")
def sound():
    X, y = split(loans(600))
    learner = make_learner("antrules", random_state=0).fit(X, y)
    return learner, audit(learner, X, y, test=split(loans(500, seed=1)))


def test_a_sound_model_passes_and_every_rule_has_its_figures(sound):
    learner, audited = sound
    assert audited.passed, failed(audited)
    rules = audited.rules
    assert len(rules) == learner.model_.n_rules
    assert (rules["recurs"] >= 4).all()
    assert ((rules["held_out_rate"] - rules["rate"]).abs() < 0.1).all()
    X, y = split(loans(500, seed=1))
    assert rules["test_rate"].tolist() == (y == "bad").groupby(learner.explain(X)["rule"]).mean().tolist()
    assert audited.test.to_dict()["ks"] == evaluate(learner, X, y).risk.ks


def test_peers_share_the_folds(sound):
    audited = sound[1]
    models = audited.peers.models
    assert models["score"][0] == audited.held_out.headline.value
    assert {"list", "logistic regression", "boosted trees"} <= set(models["shape"])
    scores = models.groupby("shape")["score"].max()
    assert 0.7 < scores["logistic regression"] < scores["boosted trees"]


@pytest.mark.parametrize("name", ["antrules", "c45", "ant-miner-reg"])
def test_a_model_of_noise_fails(name, without_peers):
    X, _ = split(loans(300))
    y = np.random.default_rng(0).random(300)
    y = y if name == "ant-miner-reg" else y < 0.3
    audited = audit(make_learner(name, random_state=0).fit(X, y), X, y)
    assert not audited.passed and "Better than the baseline" in failed(audited)
    assert "Do not rely on it" in export.to_html(audited)


def test_rules_that_fit_noise_are_named(without_peers):
    X, _ = split(loans(300))
    y = np.random.default_rng(0).random(300) < 0.5
    audited = audit(make_learner("prism", random_state=0).fit(X, y), X, y)
    assert {"Not overfitted", "Calibrated", "The rules hold", "The rules recur"} <= failed(audited)


def test_a_test_table_that_has_changed_or_is_not_new(sound, without_peers):
    table = loans(600).assign(day=range(600), customer=np.arange(600) // 2)
    X, y = split(table)
    changed = loans(400, seed=2).assign(outcome=lambda rows: rows["outcome"].to_numpy()[::-1])
    audited = audit(sound[0], *split(loans(600)), test=changed)
    assert {"Better than the baseline on the test rows", "Holds on the test rows"} <= failed(audited)
    assert audited.weak_rules and "The test rows are new" not in failed(audited)
    copies, people, periods = audit(sound[0], X, y, groups="customer", order="day", test=table[:200]).outside.overlaps
    assert "100%" in copies and "200 test rows have a 'customer'" in people and "'day'" in periods
    with pytest.raises(InputError, match="a table with the column 'outcome'"):
        audit(sound[0], X, y, test=X)


def test_a_distant_cut_is_another_condition(without_peers):
    """Each period has a cut of its own, so the earlier refits cut far from the last."""
    chance = np.random.default_rng(0)
    X = pd.DataFrame({"x": chance.uniform(0, 30, 900)})
    y = X["x"] > np.where(np.arange(900) < 300, 11, 23)
    audited = audit(make_learner("antrules", max_rules=2, random_state=0).fit(X, y), X, y, order=np.arange(900))
    (condition,) = audited.stability.conditions.itertuples()
    assert condition.recurs < 5 == audited.stability.columns["recurs"][0]
    assert condition.lowest.cut > 20


def test_protected_groups_and_their_stand_ins(without_peers):
    X, y = split(loans(600))
    learner = make_learner("antrules", random_state=0).fit(X, y)
    people = X.assign(region=np.where(X["debt (%)"] + np.arange(600) % 20 > 65, "north", "south"))
    figures = evaluate(learner, people, y, protected=["region"]).by_group.set_index(["group", "figure"])["value"]
    is_north = people["region"] == "north"
    (caught, missed), (alarms, cleared) = confusion_matrix(y[is_north], learner.predict(X[is_north]))
    assert figures["north", "flagged"] == pytest.approx((caught + alarms) / is_north.sum())
    assert figures["north", "miss_rate"] == pytest.approx(missed / (caught + missed))
    assert figures["north", "false_alarm_rate"] == pytest.approx(alarms / (alarms + cleared))
    audited = audit(learner, people, y, protected=["region"])
    assert {"Alike across groups", "No stand-ins"} <= failed(audited)
    assert audited.proxies.query("association > 0.3")["column"].tolist() == ["debt (%)"]
    assert "By region: held-out rows" in export.to_html(audited)
    with pytest.raises(InputError, match="protected column"):
        audit(learner, X, y, protected=["sex"])


def test_the_hazard_model_recovers_a_hazard_ratio():
    chance = np.random.default_rng(0)
    X = chance.integers(0, 2, (4000, 1))
    lives = chance.weibull(2, 4000) / np.exp(0.5 * X[:, 0] / 2)
    y = np.column_stack([np.minimum(lives, 1), lives < 1])
    assert HazardModel(PoissonRegressor(alpha=0)).fit(X, y).regressor_.coef_[0] == pytest.approx(0.5, abs=0.08)


def test_a_request_that_the_test_rows_miss(without_peers):
    X, y = split(loans(200))
    learner = make_learner("scorecard", min_recall=0.8, effort=0.1, random_state=0).fit(X, y)
    assert "Meets the request" not in failed(audit(learner, X, y))
    assert "Meets the request" in failed(audit(learner, X, y, test=(X, y[::-1])))


def test_the_others_get_the_telling_columns_of_a_wide_table(monkeypatch):
    monkeypatch.setattr("antrules.study.review.peers._MOST_COLUMNS", 2)
    X = np.random.default_rng(0).normal(size=(200, 12))
    y = X[:, 5] + X[:, 9]
    peers = audit(make_learner("scorecard-reg", random_state=0).fit(X, y), X, y).peers
    assert peers.chosen_columns == 2
    assert peers.models.set_index("shape")["score"]["linear regression"] > 0.99

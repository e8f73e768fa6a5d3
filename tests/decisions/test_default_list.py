"""Tables that a list could mistake for too little evidence."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from card_tables import noise

from antrules import AntRulesClassifier


def test_many_customers_on_four_plans(shape):
    chance = np.random.default_rng(0)
    plans = pd.DataFrame({"plan": ["free", "basic", "team", "firm"], "price": [0, 9, 49, 199], "seats": [1, 2, 10, 50]})
    table = plans.iloc[chance.integers(4, size=10_000)]
    labels = np.where((table.price < 20) ^ (chance.random(10_000) < 0.1), "churn", "stay")
    assert shape().fit(table, labels).score(table, labels) == pytest.approx(0.9, abs=0.01)


def test_a_table_of_eight_counts(shape):
    table = pd.DataFrame(product(["basic", "gold"], ["north", "south"], ["churn", "stay"]), columns=list("ary"))
    labels = table.pop("y")
    counts = np.where((table.a == "basic") == (labels == "churn"), 900, 100)
    assert shape().fit(table, labels, counts).score(table, labels, counts) == 0.9


@pytest.mark.parametrize("spread", ["one heavy row", "log-normal"])
def test_no_weight_erases_a_clean_signal(shape, spread):
    chance = np.random.default_rng(1)
    table = noise(chance, 2000, 3)
    weights = chance.lognormal(sigma=3, size=2000) if spread == "log-normal" else np.append(10_000, np.ones(1999))
    assert shape().fit(table, table.noise0 > 0.5, weights).score(table, table.noise0 > 0.5) == 1


@pytest.mark.parametrize("limit", [{"max_conditions": 1}, {"intervals": False}])
@pytest.mark.parametrize("seed", range(3))
def test_a_band_takes_two_rules_where_one_may_not_hold_it(limit, seed):
    table = pd.DataFrame({"a": np.repeat(np.arange(100) / 100, 3)})
    labels = np.where(table.a.between(0.41, 0.6), "in", "out")
    learner = AntRulesClassifier(random_state=seed, **limit).fit(table, labels)
    assert learner.model_.n_rules == 3
    assert learner.score(table, labels) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_rare_random_event_gives_the_default_alone():
    chance = np.random.default_rng(2)
    learners = (
        AntRulesClassifier(random_state=0).fit(noise(chance, 1000, 10), chance.random(1000) < 0.05) for _ in range(10)
    )
    assert [learner.model_.n_rules for learner in learners].count(1) >= 9


@pytest.mark.parametrize("score", ["accuracy", "auc", "log_loss"])
def test_a_lists_front_goes_by_the_score(training, score):
    front = AntRulesClassifier(effort=0.1, random_state=0).front(*training, complexities=[0.01, 1], score=score)
    short, long = front[score]
    assert front["on_front"].tolist() == [True, long < short if score == "log_loss" else long > short]
    assert front["auc"].max() > 0.75


def test_a_sharp_jump_in_the_risk_is_cut_exactly():
    chance = np.random.default_rng(0)
    table = pd.DataFrame({"days_late": chance.geometric(0.25, 10_000), "price": chance.integers(200, size=10_000)})
    for last_safe in (6, 7, 8, 9):
        labels = chance.random(10_000) < np.where(table.days_late > last_safe, 0.7, 0.04)
        model = AntRulesClassifier(aim="ranking", random_state=0).fit(table, labels).model_
        assert model.n_conditions == 1
        assert (model.predict(table) == (table.days_late > last_safe)).all()

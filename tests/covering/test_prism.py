from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from awkward_tables import awkward_table
from class_models import rule_counts
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import InputError, PrismClassifier, PrismCTCClassifier, make_learner
from antrules.data.dataset import make_dataset
from antrules.model.storage.loading import from_json, from_text
from antrules.model.storage.saving import to_json
from antrules.search.prism import prism
from antrules.search.prism.grower import Grower

ROWS = """sunny,hot,high,F,no sunny,hot,high,T,no overcast,hot,high,F,yes rain,mild,high,F,yes rain,cool,normal,F,yes
rain,cool,normal,T,no overcast,cool,normal,T,yes sunny,mild,high,F,no sunny,cool,normal,F,yes rain,mild,normal,F,yes
sunny,mild,normal,T,yes overcast,mild,high,T,yes overcast,hot,normal,F,yes rain,mild,high,T,no"""
WEATHER = pd.DataFrame([row.split(",") for row in ROWS.split()], columns=["outlook", "heat", "damp", "windy", "play"])
PLAY = WEATHER.pop("play")
both = pytest.mark.parametrize("name", ["prism", "prism-ctc"])


def values_of(rule):
    return {condition.value for condition in rule.conditions}


def test_prism_finds_the_known_weather_rules():
    model = PrismClassifier().fit(WEATHER, PLAY).model_
    no, yes = [{"sunny", "high"}, {"rain", "T"}], [{"overcast"}, {"normal", "F"}, {"mild", "normal"}, {"rain", "F"}]
    assert [values_of(rule) for rule in model.rules] == [*no, *yes, set()]
    assert [rule.prediction for rule in model.rules] == [0, 0, 1, 1, 1, 1, 1]
    assert model.predict_proba(WEATHER[:1])[0] == pytest.approx([(3 + 5 / 14) / 4, 9 / 14 / 4], abs=1e-6)
    assert model.predict_proba([["snow", "hot", "high", "F"]])[0] == pytest.approx([5 / 14, 9 / 14], abs=1e-6)


@pytest.mark.parametrize(
    ("measure", "overcast", "sunny_and_high", "first"),
    [
        ("confidence", 1, 1, {"overcast"}),
        ("j_measure", 0.1821, 0.3183, {"sunny", "high"}),
        ("lift", 1.5556, 2.8, {"sunny", "high"}),
        ("leverage", 0.1020, 0.1378, {"sunny", "high"}),
    ],
)
def test_each_measure_picks_its_known_first_rule(measure, overcast, sunny_and_high, first):
    score = prism.MEASURES[measure]
    assert [score(1, 9 / 14, 4 / 14), score(1, 5 / 14, 3 / 14)] == pytest.approx([overcast, sunny_and_high], abs=5e-5)
    learner = PrismCTCClassifier(measure).fit(WEATHER, PLAY)
    assert values_of(learner.model_.rules[0]) == first and learner.score(WEATHER, PLAY) == 1


def test_a_rule_worse_than_chance_has_a_negative_j_measure():
    assert prism.MEASURES["j_measure"](0.1, 0.5, 0.3) < 0


def naive_rule(cells, positive, weights, rows, least):
    """Column 0 is a category. The rows that the rule covers."""
    while not positive[rows].all():
        options = []
        for column, values in enumerate(cells[rows].T):
            known = np.unique(values[~np.isnan(values)])
            tests = [values == value for value in known] if column == 0 else []
            tests += [side for cut in known[:-1] for side in (values <= cut, values > cut) if column]
            tests += [~np.isnan(values)] * bool(column)
            options += [rows[test] for test in (*tests, np.isnan(values)) if 0 < test.sum() < len(rows)]
        scored = [(int(weights[kept] @ positive[kept]), int(weights[kept].sum()), kept) for kept in options]
        if not (allowed := [option for option in scored if option[0] >= least]):
            break
        rows = max(allowed, key=lambda option: (Fraction(option[0], option[1]), option[0]))[2]
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_growing_agrees_with_a_naive_version(seed):
    chance = np.random.default_rng(seed)
    cells = chance.integers(0, [3, 4, 8, 200], (90, 4)).astype(float)
    cells[chance.random(cells.shape) < 0.1] = np.nan
    labels, weights, least = np.sort(chance.integers(0, 3, 90)), chance.integers(1, 4, 90), 1 + 3 * (seed % 2)
    grower = Grower(make_dataset(pd.DataFrame(cells).astype({0: "category"}), labels, weights), least)
    remaining = np.arange(90)
    while grower.class_totals[1] and (rule := grower.grow(1)).terms:
        assert rule.rows.tolist() == naive_rule(cells, labels == 1, weights, remaining, least).tolist()
        grower.remove(rule.rows)
        remaining = np.setdiff1d(remaining, rule.rows)
    assert len(remaining) < 75


@both
def test_training_rows_are_reproduced_and_every_form_agrees(name, monkeypatch):
    (table, labels), (new, _) = awkward_table(0), awkward_table(1, unseen=True)
    model = make_learner(name).fit(table, labels).model_
    assert (model.predict(table) == labels).all()
    assert from_json(to_json(model)) == from_text(str(model)) == model
    monkeypatch.setattr(prism, "MOST_SIMPLIFIED", 0)
    assert (make_learner(name).fit(table, labels).predict_proba(new) == model.predict_proba(new)).all()


@both
def test_contradictions_end_and_blanks_can_be_the_signal(name):
    assert make_learner(name).fit([[1], [1], [1], [2]], list("aabb")).predict([[1], [2]]).tolist() == ["a", "b"]
    assert make_learner(name).fit([[1], [1], [1]], list("abb")).model_.n_rules == 1
    table = pd.DataFrame({"income": [1, 2, 3, None, None]})
    assert "income is missing THEN bad" in str(make_learner(name).fit(table, ["good"] * 3 + ["bad"] * 2).model_)


@both
def test_settings_take_effect(name):
    table, labels = awkward_table(2)
    model = make_learner(name, min_cases=10).fit(table, labels).model_
    assert model.n_rules > 1 and rule_counts(model)[:-1].max(axis=1).min() >= 10
    weights = np.random.default_rng(0).random(len(labels))
    light, heavy = (make_learner(name).fit(table, labels, weights * scale) for scale in (2.0**-10, 2.0**10))
    assert [rule.conditions for rule in light.model_.rules] == [rule.conditions for rule in heavy.model_.rules]
    assert make_learner(name, class_weight={"a": 5}).fit([[1]] * 3, list("abb")).predict([[1]]) == ["a"]
    with pytest.raises(InputError, match="min_cases"):
        make_learner(name, min_cases=0).fit(table, labels)


def test_a_misspelt_measure_is_named():
    with pytest.raises(InputError, match="did you mean 'lift'"):
        PrismCTCClassifier("lifts").fit(WEATHER, PLAY)


@parametrize_with_checks([PrismClassifier(), PrismCTCClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)

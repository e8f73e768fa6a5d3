"""Every limit holds in the finished model."""

import numpy as np
import pandas as pd
import pytest
from card_tables import CARD_LEARNERS, answers_for, learn, noise, planted
from mixed_tables import mixed_table

from antrules import AntRulesClassifier, InputError
from antrules.learners.advice import NoRuleWarning
from antrules.model.conditions import BOUNDS, Operator

every_task = pytest.mark.parametrize("task", CARD_LEARNERS)
NEGATIONS = {Operator.DIFFERS, Operator.NOT_IN}


def rich_table(task, seed, n_rows=600):
    """It has more to say than any of the limits allow, and `amount` does not act in one direction."""
    table, _ = mixed_table(seed, n_rows)
    position = table.amount.rank(pct=True).fillna(0.5)
    scores = 1.5 * np.sin(9 * position) + 3 * position - 0.4 * table["count"].fillna(2)
    scores += 3 * (table.colour != "red") * table.member + (table["size"] == "M")
    return table, answers_for(task, np.random.default_rng(seed), scores - scores.mean() - 0.5)


def operators_of(model):
    return {test.operator for test in model.all_conditions()}


@every_task
@pytest.mark.parametrize("seed", range(4))
def test_limits_hold_in_a_scorecard(task, seed):
    table, answers = rich_table(task, seed)
    limits = {
        "max_size": [1, 4, 7, 30][seed],
        "max_rules": [5, 9, 3, 20][seed],
        "max_conditions": [3, 1, 2, 2][seed],
        "min_cases": [1, 30, 150, 80][seed],
    }
    model = learn(task, table, answers, complexity=4, negation=False, effort=0.5, **limits)
    assert 1 <= model.n_conditions <= limits["max_size"]
    assert model.n_rules <= limits["max_rules"]
    assert max(rule.size for rule in model.rules) <= limits["max_conditions"]
    assert min(sum(rule.counts) for rule in model.rules) >= limits["min_cases"]
    assert not operators_of(model) & NEGATIONS


@pytest.mark.parametrize("task", ["risk", "amount"])
def test_min_cases_holds_for_a_line_that_could_be_turned_round(task):
    """The line on the many rows obeys the limit, though the same line on the few would not."""
    chance = np.random.default_rng(0)
    table = noise(chance, 600, 3).assign(smoker=np.arange(600) % 6 == 0)
    model = learn(task, table, answers_for(task, chance, 4 * table.smoker - 2), min_cases=150)
    assert "smoker" in model.used_columns
    assert min(sum(rule.counts) for rule in model.rules) >= 150


@every_task
def test_a_line_is_not_turned_into_a_negation_that_is_forbidden(task):
    chance = np.random.default_rng(0)
    table = noise(chance, 600, 3).assign(home=["boat", "cave", *chance.choice(["own", "own", "own", "rent"], 598)])
    model = learn(task, table, answers_for(task, chance, 4 * (table.home != "own") - 3), negation=False)
    assert "home" in model.used_columns
    assert not operators_of(model) & NEGATIONS


@pytest.mark.parametrize("aim", ["accuracy", "ranking"])
@pytest.mark.parametrize("max_size", [1, 3, 6])
def test_limits_hold_in_a_list(aim, max_size):
    table, labels = rich_table("risk", max_size)
    learner = AntRulesClassifier(4, aim=aim, max_size=max_size, negation=False, intervals=False, random_state=0)
    model = learner.set_params(effort=0.3).fit(table, labels).model_
    assert 1 <= model.n_conditions <= max_size
    assert not operators_of(model) & NEGATIONS
    for rule in model.rules:
        bounded = [test.column for test in rule.conditions if test.operator in BOUNDS]
        assert len(bounded) == len(set(bounded))


@pytest.mark.parametrize("task", ["risk", "amount", "survival"])
@pytest.mark.parametrize("seed", range(2))
def test_monotone_columns_never_move_the_score_the_wrong_way(task, seed):
    table, answers = rich_table(task, seed)
    directions = {"amount": 1, "count": -1, "size": 1}
    event = {"positive_class": "bad"} if task == "risk" else {}
    model = learn(task, table, answers, complexity=4, monotone=directions, **event)
    assert "amount" in model.used_columns
    for name, direction in directions.items():
        steps = table[name].dropna().sort_values().iloc[::20]
        rows = table.loc[table.index[:40].repeat(len(steps))].assign(**{name: pd.concat([steps] * 40).array})
        scores = model.explain(rows)["score"].to_numpy().reshape(40, -1)
        assert (direction * np.diff(scores) >= 0).all()


@every_task
def test_complexity_trades_size(task):
    table, answers = rich_table(task, 0)
    short, long = (learn(task, table, answers, complexity=complexity) for complexity in (0.1, 8))
    assert 0 < short.n_conditions < long.n_conditions


@every_task
def test_a_limit_that_no_line_can_meet_gives_none(task):
    with pytest.warns(NoRuleWarning):
        assert learn(task, *planted(task, 200), min_cases=201).n_rules == 0


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("risk", {"max_size": 0}, "max_size"),
        ("risk", {"complexity": -1}, "complexity"),
        ("risk", {"negation": "no"}, "negation"),
        ("risk", {"monotone": {"income": 1}}, "needs positive_class"),
        ("classes", {"monotone": {"income": 1}}, "for two classes"),
        ("amount", {"monotone": {"home": 1}}, "has no order"),
        ("amount", {"monotone": {"incme": 1}}, "income"),
        ("amount", {"protected": 3}, "protected"),
        ("survival", {"times": [0]}, "times"),
        ("survival", {"times": "soon"}, "times"),
    ],
)
def test_bad_settings(task, settings, message):
    with pytest.raises(InputError, match=message):
        learn(task, *planted(task, 50), **settings)

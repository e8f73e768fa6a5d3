"""Tiny, constant and extreme tables, and rows that are repeated, weighted or grouped."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from card_tables import CARD_LEARNERS, answers_for, learn, lines_of, noise, planted, planted_score

from antrules import InputError
from antrules.learners.advice import NoRuleWarning
from antrules.model.storage.loading import from_text
from antrules.search.engine.scores import colony

every_task = pytest.mark.parametrize("task", CARD_LEARNERS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def counts_of(model):
    return np.array([rule.counts for rule in model.rules])


def assert_sound(model, table):
    assert from_text(str(model)) == model
    assert np.isfinite(model.predict_proba(table) if model.task == "classes" else model.predict(table)).all()


@every_task
@pytest.mark.parametrize("n_rows", [2, 3, 6])
@pytest.mark.filterwarnings("ignore", category=NoRuleWarning)
def test_a_tiny_table(task, n_rows):
    table, answers = planted(task, n_rows, seed=1)
    if task == "survival":
        answers["left"] = 1
    elif task != "amount":
        answers[0] = "odd"
    assert_sound(learn(task, table, answers), table)


@every_task
def test_constant_and_blank_columns_give_no_line_and_say_so(task):
    _, answers = planted(task, 80)
    table = pd.DataFrame({"same": np.ones(80), "blank": np.nan, "word": "a"})
    with pytest.warns(NoRuleWarning):
        model = learn(task, table, answers)
    assert model.n_rules == 0
    assert_sound(model, table)
    if task == "amount":
        assert model.predict(table) == pytest.approx(answers.mean(), abs=0.05)
    elif task != "survival":
        assert set(model.predict(table)) == {answers.mode()[0]}
        assert model.predict_proba(table)[0] == pytest.approx(answers.value_counts(True).sort_index(), abs=0.02)


@pytest.mark.parametrize("answer", [0.0, 1234.5678])
@pytest.mark.filterwarnings("ignore", category=NoRuleWarning)
def test_a_constant_amount_is_predicted_exactly(answer):
    table, _ = planted("amount", 50)
    model = learn("amount", table, [answer] * 50)
    assert set(model.predict(table)) == {answer}
    assert_sound(model, table)


@every_task
def test_no_rows_are_refused(task):
    table, answers = planted(task, 20)
    with pytest.raises(InputError, match=r"0 sample|no rows"):
        learn(task, table[:0], answers[:0])


@every_task
@pytest.mark.parametrize("scale", [1e-200, 1e300])
def test_extreme_scales_and_infinities(task, scale):
    chance = np.random.default_rng(2)
    table = noise(chance, 400, 3) - 0.5
    answers = answers_for(task, chance, 5 * (table.noise0 > 0.2) - 3)
    table.loc[table.noise0 > 0.48, "noise0"] = np.inf
    table.loc[table.noise1 < -0.4, "noise1"] = -np.inf
    model = learn(task, table * scale, answers)
    (test,) = max(model.rules, key=lambda rule: np.abs(rule.points).max()).conditions
    assert test.column == "noise0"
    assert test.cut / scale == pytest.approx(0.2, abs=0.03)
    assert_sound(model, table * scale)


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e12), (-1, 0)])
def test_an_amount_is_learnt_in_any_unit(scale, offset):
    table, amounts = planted("amount", 2000)
    scaled = learn("amount", table, amounts * scale + offset)
    assert np.abs((scaled.predict(table) - offset) / scale - planted_score(table)).mean() < 0.15
    assert_sound(scaled, table)


@every_task
def test_repeats_equal_weights_and_the_order_of_the_rows_change_no_line(task):
    table, answers = planted(task, 500)
    once = learn(task, table, answers)
    repeated = learn(task, pd.concat([table] * 3), pd.concat([answers] * 3))
    assert once.n_rules >= 2
    assert lines_of(repeated) == lines_of(once)
    assert (counts_of(repeated) == 3 * counts_of(once)).all()
    assert learn(task, table[::-1], answers[::-1]) == once
    for weight in (0.001, 10.5):
        assert lines_of(learn(task, table, answers, np.full(500, weight))) == lines_of(once)


@every_task
def test_rows_of_no_weight_have_no_influence(task):
    table, answers = planted(task, 500)
    weighted = learn(task, table, answers, np.arange(500) < 400)
    assert weighted == learn(task, table[:400], answers[:400])


@every_task
def test_a_table_of_counts_gives_the_card_of_the_table_that_it_sums_up(task):
    table = pd.DataFrame(product(["basic", "gold"], ["north", "south"], [0, 1]), columns=["plan", "region", "left"])
    left = table.pop("left")
    counts = np.where((table.plan == "basic") == left, 450, 50)
    answers = {
        "risk": left,
        "classes": left * (1 + (table.region == "north")),
        "amount": left * 2.5,
        "survival": pd.DataFrame({"months": 12 - 6 * left, "left": left}),
    }[task]
    rows = table.index.repeat(counts)
    short = learn(task, table, answers, counts)
    assert "plan" in short.used_columns
    assert short == learn(task, table.loc[rows], answers.loc[rows])
    if task == "risk":
        assert short.predict_proba(table)[:, 1] == pytest.approx(np.where(table.plan == "basic", 0.9, 0.1), abs=0.01)


@every_task
@pytest.mark.filterwarnings("ignore", category=NoRuleWarning)
def test_many_visits_of_few_patients_prove_no_line(task):
    chance = np.random.default_rng(3)
    patients = np.repeat(np.arange(80), 10)
    visits = noise(chance, 80, 6).iloc[patients] + chance.normal(0, 0.003, (800, 6))
    answers = answers_for(task, chance, np.zeros(80)).iloc[patients]
    assert learn(task, visits, answers).n_rules > 0
    assert learn(task, visits, answers, groups=patients).n_rules == 0


@every_task
def test_threads_do_not_change_the_card(task, monkeypatch):
    monkeypatch.setattr(colony, "_CELLS_FOR_THREADS", 0)
    table, answers = planted(task, 500)
    table = table.join(noise(np.random.default_rng(1), 500, 40).add_prefix("more "))
    assert learn(task, table, answers, n_jobs=2) == learn(task, table, answers, n_jobs=1)

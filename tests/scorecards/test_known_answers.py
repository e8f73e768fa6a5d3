"""What was planted in a table is what its scorecard says."""

import re

import numpy as np
import pandas as pd
import pytest
from card_tables import CARD_LEARNERS, answers_for, learn, lines_of, noise, planted, planted_score, risk_of

from antrules.learners.advice import NoRuleWarning

every_task = pytest.mark.parametrize("task", CARD_LEARNERS)
one_score = pytest.mark.parametrize("task", ["risk", "amount", "survival"])
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def cards():
    return {task: learn(task, *planted(task, 6000)) for task in CARD_LEARNERS}


def by_weight(model):
    """The lines' conditions, from the most points to the fewest."""
    return [text for text, _ in sorted(lines_of(model), key=lambda line: -np.abs(line[1]).max())]


def printed_row(model, name):
    (line,) = (line for line in str(model).splitlines() if line.startswith(f"{name}  "))
    return line.removeprefix(name).split()


@every_task
def test_planted_steps_are_found_with_readable_cuts(cards, task):
    assert {text for text, _ in lines_of(cards[task])} == {
        "arrears = yes",
        "years <= 2",
        "income <= 45000",
        "home = owner",
    }


@one_score
def test_points_have_the_planted_sizes(cards, task):
    worth = 1 if task == "amount" else np.log(2) / cards[task].outcome.doubling
    found = {text: worth * points for text, (points,) in lines_of(cards[task])}
    expected = {"arrears = yes": 2, "years <= 2": 1.5, "income <= 45000": 1, "home = owner": -1}
    assert found == pytest.approx(expected, abs=0.25)


@pytest.mark.parametrize("task", ["risk", "classes", "survival"])
def test_points_are_small_whole_numbers(cards, task):
    points = np.array([rule.points for rule in cards[task].rules])
    assert (points % 1 == 0).all()
    assert np.abs(points).max() <= 30


@every_task
def test_a_recount_on_the_training_rows_changes_nothing(cards, task):
    assert cards[task].recount(*planted(task, 6000)) == cards[task]


def test_risks_are_the_true_ones(cards):
    rows, _ = planted("risk", 2000, seed=1)
    assert np.abs(cards["risk"].predict_proba(rows)[:, 0] - risk_of(planted_score(rows))).mean() < 0.02


def test_survival_is_the_true_one(cards):
    rows, _ = planted("survival", 2000, seed=1)
    survival = cards["survival"].predict_survival(rows)
    expected = np.exp(-np.outer(np.exp(planted_score(rows)), survival.columns))
    assert np.abs(survival - expected).to_numpy().mean() < 0.02


def test_the_printed_table_gives_each_rows_risk_and_class(cards):
    model = cards["risk"]
    rows, _ = planted("risk", 2000, seed=1)
    scores = model.explain(rows)["score"].to_numpy()
    risks = model.predict_proba(rows)[:, 0]
    shown = zip(map(int, printed_row(model, "Score")), printed_row(model, "Risk of bad"), strict=True)
    pairs = [(risks[scores == score][0], float(text[:-1]) / 100) for score, text in shown if score in scores]
    assert len(pairs) >= 2
    assert max(abs(risk - printed) for risk, printed in pairs) <= 0.005
    threshold = int(re.search(r"A score of (-?\d+) or more gives bad", str(model))[1])
    assert ((model.predict(rows) == "bad") == (scores >= threshold)).all()
    assert ((model.predict(rows) == "bad") == (risks > 0.5)).all()


def test_the_printed_table_gives_the_survival_of_a_row_without_points(cards):
    model = cards["survival"]
    row = pd.DataFrame({"arrears": ["no"], "years": 9, "income": 90_000, "home": "renter"})
    place = printed_row(model, "Score").index("0")
    for time, (share,) in model.predict_survival(row).items():
        assert float(printed_row(model, f"Survival at {time:g}")[place][:-1]) == pytest.approx(100 * share, abs=0.5)


def test_a_score_is_the_sum_of_the_lines_that_its_explanation_names(cards):
    explained = cards["risk"].explain(planted("risk", 100, seed=1)[0])
    sums = [sum(map(int, re.findall(r"THEN +([+-]\d+)", text))) for text in explained["text"]]
    assert sums == explained["score"].tolist()


@one_score
def test_a_conjunction_is_one_line(task):
    chance = np.random.default_rng(1)
    table = noise(chance, 2000, 8).assign(smoker=chance.random(2000) < 0.4)
    model = learn(task, table, answers_for(task, chance, 3 * (table.smoker & (table.noise1 > 0.6)) - 2))
    assert [{test.column for test in rule.conditions} for rule in model.rules] == [{"smoker", "noise1"}]


def test_a_slope_within_a_range():
    chance = np.random.default_rng(2)
    table = noise(chance, 2000, 4).assign(area=chance.uniform(300, 4000, 2000))
    model = learn("amount", table, 90_000 + 52 * (table.area.clip(800, 3000) - 800) + chance.normal(0, 4000, 2000))
    (rule,) = model.rules
    assert rule.slope.column == "area"
    assert (rule.slope.low, rule.slope.high) == pytest.approx((800, 3000), abs=100)
    assert rule.points[0] == pytest.approx(52, rel=0.1)
    beyond = model.predict(pd.DataFrame({"area": [-np.inf, np.nan, 0, 5000, np.inf]}))
    assert beyond == pytest.approx([90_000] * 3 + [204_400] * 2, rel=0.02)


@every_task
@pytest.mark.filterwarnings("ignore", category=NoRuleWarning)
def test_random_answers_give_no_line(task):
    chance = np.random.default_rng(3)
    sizes = []
    for n_rows in [60, 200, 400, 800, 1500] * 2:
        sizes.append(learn(task, noise(chance, n_rows, 10), answers_for(task, chance, np.full(n_rows, -1.5))).n_rules)
    assert sizes.count(0) >= 9


@pytest.mark.parametrize(("n_rows", "share"), [(15, 0.4), (1000, 0.5), (1000, 0.01), (5000, 0.005)])
def test_one_clean_cut_is_exact(n_rows, share):
    chance = np.random.default_rng(4)
    table = noise(chance, n_rows, 4).assign(age=chance.permutation(n_rows) / n_rows * 100)
    labels = table.age > 100 * (1 - share) - 0.013
    model = learn("risk", table, labels)
    assert model.n_conditions == 1
    assert (model.predict(table) == labels).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_event_with_a_steep_risk_is_found(seed):
    chance = np.random.default_rng(seed)
    table = noise(chance, 7000, 2).assign(balance=chance.normal(size=7000))
    model = learn("risk", table, chance.random(7000) < 1 / (1 + np.exp(6 - 2.7 * table.balance)))
    low, high = model.predict_proba(pd.DataFrame({**dict.fromkeys(table, 0.5), "balance": [-1, 3]}))[:, 1]
    assert low < 0.01
    assert high > 0.4


def test_one_wild_amount_gets_no_line():
    chance = np.random.default_rng(8)
    table = noise(chance, 2000, 6)
    amounts = 2.0 * (table.noise0 > 0.5) + chance.normal(size=2000)
    amounts[7] = 40
    assert learn("amount", table, amounts).used_columns == ("noise0",)


def test_a_clean_step_in_an_amount_is_exact():
    table = noise(np.random.default_rng(4), 500, 4)
    amounts = np.where(table.noise2 > 0.7, 250.0, 100.0)
    model = learn("amount", table, amounts)
    assert model.n_conditions == 1
    assert (model.predict(table) == amounts).all()


def test_a_rare_third_class_is_exact():
    table = noise(np.random.default_rng(2), 2000, 6)
    labels = np.where(table.noise1 > 0.98, "rare", np.where(table.noise0 > 0.5, "a", "b"))
    model = learn("classes", table, labels)
    assert set(model.used_columns) == {"noise0", "noise1"}
    assert (model.predict(table) == labels).all()


@every_task
def test_blanks_as_the_signal(task):
    chance = np.random.default_rng(5)
    table = noise(chance, 600, 5).assign(income=np.where(chance.random(600) < 0.3, np.nan, chance.random(600)))
    model = learn(task, table, answers_for(task, chance, 3 * table.income.isna() - 2))
    assert by_weight(model)[0] == "income is missing"


@every_task
def test_two_columns_are_found_among_far_more_columns_than_rows(task):
    chance = np.random.default_rng(6)
    table = noise(chance, 300, 500)
    model = learn(task, table, answers_for(task, chance, 4 * (table.noise77 > 0.5) + 4 * (table.noise400 > 0.5) - 5))
    assert set(model.used_columns[:2]) == {"noise77", "noise400"}
    assert len(model.used_columns) == 2 or task == "classes"


def test_pairs_are_found_on_a_wide_table():
    chance = np.random.default_rng(9)
    table = noise(chance, 2000, 150)
    high = table > 0.55
    n_hits = (high.noise7 & high.noise90) * 1 + (high.noise33 & high.noise140) * 1
    model = learn("risk", table, answers_for("risk", chance, 2 * n_hits - 2.5))
    assert set(model.used_columns) == {"noise7", "noise90", "noise33", "noise140"}


def test_lines_on_one_column_stand_together_by_rising_cut():
    chance = np.random.default_rng(7)
    table = pd.DataFrame(chance.integers(4, size=(5000, 2)), columns=["visits", "claims"])
    model = learn("risk", table, answers_for("risk", chance, 1.2 * table.visits + 0.9 * table.claims - 4))
    tests = [rule.conditions[0] for rule in model.rules if rule.size == 1]
    assert [test.column for test in tests] == ["visits"] * 3 + ["claims"] * 3
    for own in (tests[:3], tests[3:]):
        cuts = [test.cut for test in own]
        assert cuts == sorted(cuts)
        assert {cut % 1 for cut in cuts} == {0}

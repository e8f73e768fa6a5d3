"""The figure that `fit` prints must hold for new rows."""

import itertools
import json
import time

import numpy as np
import pandas as pd
import pytest

from antrules import AntRulesClassifier, audit, estimate, make_learner
from antrules.learners.advice import NoRuleWarning


def fitted(antrules, table, *arguments):
    table.to_csv("t.csv", index=False)
    return json.loads(antrules("fit", "t.csv", "--json", "--jobs", "1", *arguments).out)


def noise(chance, n_rows):
    return pd.DataFrame(chance.normal(size=(n_rows, 3)).round(3), columns=["a", "b", "c"])


def coin(chance, n_rows):
    return chance.choice(["no", "yes"], n_rows)


def patients(chance):
    people = noise(chance, 100).assign(patient_id=chance.permutation(100), outcome=coin(chance, 100))
    visits = people.loc[people.index.repeat(5)].reset_index(drop=True)
    return visits.assign(c=chance.normal(size=500).round(3))


def copies(chance):
    return pd.concat([noise(chance, 150).assign(outcome=coin(chance, 150))] * 5, ignore_index=True)


def runs_in_time(chance):
    days = noise(chance, 1200).assign(date=pd.date_range("2020-01-01", periods=1200))
    return days.assign(outcome=coin(chance, 40).repeat(30))


def sorted_key(chance):
    keys = 100_000 + chance.integers(1, 30, 400).cumsum()
    return noise(chance, 400).assign(Vorgang=keys, outcome=np.sort(coin(chance, 400)))


@pytest.mark.parametrize("algorithm", ["antrules", "c45"])
@pytest.mark.parametrize(
    ("make", "said"),
    [
        (patients, "keeping each 'patient_id' together"),
        (copies, "keeping copies together"),
        (runs_in_time, "later periods of 'date'"),
        (sorted_key, "Left out 'Vorgang'"),
    ],
)
def test_without_signal_for_new_rows_the_estimate_is_near_chance(make, said, algorithm, antrules):
    results = [fitted(antrules, make(np.random.default_rng(seed)), "--algorithm", algorithm) for seed in range(3)]
    assert np.mean([result["held_out"]["accuracy"] for result in results]) == pytest.approx(0.5, abs=0.1)
    for result in results:
        assert said in " ".join([result["held_out"]["method"], *result["notices"]])
        assert "patient_id" not in result["text"] and "Vorgang" not in result["text"]


def test_a_repeating_key_groups_the_rows_in_python_too():
    table = patients(np.random.default_rng(0))
    labels = table.pop("outcome")
    with pytest.warns(UserWarning, match="same 'patient_id' are one group"), pytest.warns(NoRuleWarning):
        learner = AntRulesClassifier(random_state=0).fit(table, labels)
    assert not learner.model_.used_columns
    assert "keeping each 'patient_id' together" in audit(learner, table, labels).method


def test_named_groups_are_no_predictor_and_widen_the_interval(antrules):
    table = patients(np.random.default_rng(0)).rename(columns={"patient_id": "score"})
    result = fitted(antrules, table, "--group", "score", "--algorithm", "c45")
    low, high = result["held_out"]["interval"]
    assert "score" not in result["text"] and low < 0.5 < high and high - low > 0.15
    labels = table.pop("outcome")
    in_python = estimate(make_learner("c45"), table.drop(columns="score"), labels, groups=table["score"])
    assert in_python.to_dict() == result["held_out"]


def test_a_named_order_tests_on_later_rows_whatever_the_files_order(antrules):
    chance = np.random.default_rng(0)
    table = noise(chance, 600).assign(when=np.arange(600.0) / 7)
    # The rule turns round for the last fifth, which only a test on later rows can show.
    table = table.assign(outcome=(table["a"] > 0) ^ (table.index >= 480)).sample(frac=1, random_state=0)
    last = fitted(antrules, table, "--order", "when", "--folds", "1", "--algorithm", "c45")["held_out"]
    assert last["method"] == "testing on the last period of 'when'" and last["accuracy"] < 0.1
    front = AntRulesClassifier(random_state=0).front(
        table[["a"]], table["outcome"], order=table["when"], complexities=[1]
    )
    assert front["accuracy"][0] == pytest.approx(0.7, abs=0.03)


def test_a_table_of_counts_gets_the_figures_of_the_expanded_table(antrules):
    counts = pd.DataFrame({"plan": list("aabb"), "churn": ["y", "n", "y", "n"], "n": [900, 100, 100, 900]})
    held_out = fitted(antrules, counts, "--weight", "n", "--algorithm", "c45", "-o", "m.json")["held_out"]
    counts.loc[counts.index.repeat(counts["n"])].to_csv("expanded.csv", index=False)
    expanded = json.loads(antrules("evaluate", "m.json", "expanded.csv", "--json").out)
    weighted = json.loads(antrules("evaluate", "m.json", "t.csv", "--weight", "n", "--json").out)
    for result in (held_out, weighted):
        assert (result["rows"], result["confusion"]) == (2000, [[900, 100], [100, 900]])
        assert result["interval"] == pytest.approx(expanded["interval"])


def test_rows_that_weigh_nothing_are_not_scored(antrules):
    table = noise(np.random.default_rng(0), 100).assign(w=np.arange(100) % 4 / 2, y=lambda table: table["a"] > 0)
    assert fitted(antrules, table, "--weight", "w", "--report", "r.html", "-o", "m.json")["held_out"]["rows"] == 75
    assert json.loads(antrules("evaluate", "m.json", "t.csv", "--weight", "w", "--json").out)["rows"] == 75


def test_a_column_that_goes_blank_in_a_later_period_is_still_estimated(antrules):
    table = noise(np.random.default_rng(0), 300).assign(day=range(300), y=lambda table: table["a"] > 0)
    table.loc[260:, "a"] = np.nan
    assert fitted(antrules, table, "--order", "day", "--report", "r.html")["held_out"]["rows"] == 200


def test_the_method_does_not_depend_on_the_clock(antrules, monkeypatch):
    table = sorted_key(np.random.default_rng(0)).sample(1200, replace=True, random_state=0)
    idle = fitted(antrules, table, "--algorithm", "c45")
    monkeypatch.setattr(time, "perf_counter", itertools.count(step=100.0).__next__)
    assert fitted(antrules, table, "--algorithm", "c45") == idle
    assert idle["held_out"]["method"].startswith("5-fold")


def test_a_measurement_named_like_a_number_is_used(antrules):
    chance = np.random.default_rng(0)
    numbers = chance.choice(np.arange(200, 6000), 300, replace=False)
    table = noise(chance, 300).assign(**{"Reynolds number": numbers}, flow=np.where(numbers > 2300, "rough", "smooth"))
    assert fitted(antrules, table)["held_out"]["accuracy"] > 0.98


def test_blanks_that_give_the_class_away_are_named(antrules):
    chance = np.random.default_rng(0)
    is_shut = chance.random(600) < 0.3
    shut_on = pd.Series(chance.permutation(pd.date_range("2010-01-01", periods=600)))
    table = noise(chance, 600).assign(shut_on=shut_on.where(is_shut | (chance.random(600) < 0.02)), is_shut=is_shut)
    assert "'shut_on' gives 'is_shut' away" in fitted(antrules, table, "--folds", "0")["notices"][0]


def test_without_a_rule_the_advice_can_be_followed(antrules):
    chance = np.random.default_rng(0)
    table = noise(chance, 300).assign(outcome=coin(chance, 300))
    (notice,) = fitted(antrules, table, "--folds", "0")["notices"]
    assert "No rule was found" in notice and "complexity=4" in notice and "min_cases" not in notice
    with pytest.warns(NoRuleWarning, match="min_cases=1"):
        make_learner("c45", min_cases=200).fit(table[["a"]], table["a"] > 0)


def test_labels_that_match_no_class_are_refused_with_the_near_spelling(antrules):
    table = pd.DataFrame({"x": [1, 2] * 20, "fate": ["<=5d", ">5d"] * 20})
    fitted(antrules, table, "--folds", "0", "-o", "m.json")
    table.assign(fate=table["fate"] + ".").to_csv("new.csv", index=False)
    assert "'<=5d.' is not '<=5d'" in antrules("evaluate", "m.json", "new.csv", status=2).err


@pytest.mark.parametrize(("cut", "first"), [(0, "Accuracy on"), (1.3, "AUC on")])
def test_auc_comes_first_for_a_rare_event(cut, first, antrules):
    table = noise(np.random.default_rng(0), 300)
    assert fitted(antrules, table.assign(y=table["a"] > cut), "-o", "m.json")["held_out"]["log_loss_skill"] > 0.5
    assert antrules("fit", "t.csv").out.partition("\n\n# ")[2].startswith(first)
    assert antrules("evaluate", "m.json", "t.csv").out.startswith(first)


def test_regression_leaves_a_repeating_key_out():
    table = patients(np.random.default_rng(0)).drop(columns="outcome")
    with pytest.warns(UserWarning, match="Left out 'patient_id'"):
        learner = make_learner("ant-miner-reg", random_state=0, iterations=3, polish=False).fit(table, table["a"])
    assert "patient_id" not in learner.model_.used_columns


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--group", "housin"], "did you mean 'housing'"),
        (["--order", "housing"], "'housing', row"),
        (["--weight", "housing"], "the weight column 'housing' must hold numbers"),
        (["--weight", "age", "--algorithm", "sant-miner"], "cannot learn from weighted rows"),
        (["--group", "age", "--ignore", "age"], "both used and ignored"),
        (["--group", "outcome", "--target", "outcome"], "cannot be the target"),
        (["--duration", "age", "--algorithm", "c45"], "needs a survival --algorithm"),
    ],
)
def test_a_column_that_cannot_play_its_role_is_named(arguments, message, antrules):
    assert message in antrules("fit", "loans.csv", *arguments, status=2).err.splitlines()[-1]

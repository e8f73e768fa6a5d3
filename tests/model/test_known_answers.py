import numpy as np
import pandas as pd
import pytest
from class_models import as_written
from generated_models import make_conjunctions, make_model, new_rows

from antrules import InputError
from antrules.data.dataset import make_dataset
from antrules.data.schema import Target
from antrules.model import building
from antrules.model.combiners.sets import Unordered
from antrules.model.conditions import Condition, Operator
from antrules.model.matching import Matcher
from antrules.model.rules import Rule
from antrules.model.storage.loading import from_text

TABLE = pd.DataFrame({"x": np.arange(1.0, 11)})
DATA = make_dataset(TABLE, pd.Series(list("aaabbabbbb"), name="y"))
LAPLACE = building.class_outcome(DATA, [1, 1])


def at_most(cut):
    return (Condition("x", Operator.AT_MOST, cut),)


def above(cut):
    return (Condition("x", Operator.ABOVE, cut),)


def rows(*values):
    return pd.DataFrame({"x": np.array(values, float)})


def test_a_list_counts_the_rows_that_each_rule_decides():
    rules = [Rule(at_most(3), 0), Rule(at_most(2), 1), Rule(at_most(7) + above(5), 0), Rule((), 1)]
    model = building.rule_list(DATA, rules, LAPLACE)
    assert str(model).splitlines()[2:5] == [
        "1. IF x <= 3 THEN a  [a: 3]",
        "2. IF 5 < x <= 7 THEN a  [a: 1, b: 1]",
        "3. ELSE b  [b: 5]",
    ]
    assert (model.n_rules, model.n_conditions) == (3, 3)
    assert np.allclose(model.predict_proba(rows(3, 7, None)), [[4 / 5, 1 / 5], [1 / 2, 1 / 2], [1 / 7, 6 / 7]])
    assert model.explain(rows(7)).iloc[0].tolist() == ["a", 2, "IF 5 < x <= 7 THEN a"]
    with pytest.raises(InputError, match="row 2: 'c' is not a class"):
        model.recount(rows(1, 2), ["a", "c"])


@pytest.mark.parametrize(
    ("conflict", "winner", "rule", "share_of_a"),
    [
        ("quality", "b", 2, 3 / 10),
        ("confidence", "a", 1, 4 / 5),
        ("frequency", "b", 2, 6 / 13),
        ("weighted-frequency", "b", 2, (3 * 0.8 + 2 * 0.7 + 1) / (3 * 0.8 + 8 * 0.7 + 2)),
    ],
)
def test_conflicts(conflict, winner, rule, share_of_a):
    # At x = 3 two rules match: [a: 3] with Laplace 0.8, and [a: 2, b: 6] with 0.7.
    rules = [Rule(at_most(3), 0, quality=0.1), Rule(above(2), 1, quality=0.2), Rule((), 0)]
    model = building.rule_set(DATA, rules, LAPLACE, conflict=conflict)
    assert model.explain(rows(3, 1, None))[["prediction", "rule"]].values.tolist() == [
        [winner, rule],
        ["a", 1],
        ["a", 3],
    ]
    assert model.predict_proba(rows(3))[0, 0] == pytest.approx(share_of_a)


def test_weighting_by_confidence_can_turn_a_decision():
    rules = (Rule(at_most(5), 0, (8.0, 0.0)), Rule(above(2), 1, (20.0, 30.0)), Rule((), 0, (0.0, 0.0)))
    for conflict, winner in (("frequency", "b"), ("weighted-frequency", "a")):
        assert as_written(DATA.schema, DATA.target, rules, Unordered(conflict)).predict(rows(3)) == [winner]


def test_agreeing_rules_win_against_their_counts():
    model = building.rule_set(DATA, [Rule(above(2), 0), Rule(above(3), 0), Rule((), 1)], LAPLACE, "frequency")
    assert model.explain(rows(9)).iloc[0].tolist() == ["a", 1, "1. IF x > 2 THEN a; 2. IF x > 3 THEN a"]


def test_a_subsumed_rule_stays_while_it_can_matter():
    rules = [Rule(above(0), 1), Rule(at_most(3) + above(0), 0), Rule(above(2) + at_most(4), 1), Rule((), 1)]
    confident = building.rule_set(DATA, rules, LAPLACE)
    assert confident.n_rules == 3 and confident.predict(rows(2, 4)).tolist() == ["a", "b"]
    assert building.rule_set(DATA, rules, LAPLACE, conflict="frequency").n_rules == 4


@pytest.mark.parametrize("conflict", ["quality", "confidence", "frequency", "weighted-frequency"])
def test_tidying_a_set_changes_no_answer(conflict):
    for seed in range(10):
        rng, (_, table, labels, _) = np.random.default_rng(seed), make_model("list", seed)
        data = make_dataset(table, labels)
        zeros, prior = (0.0,) * data.n_classes, (1.0,) * data.n_classes
        rules = tuple(
            Rule(tests, rng.integers(2), zeros, rng.integers(4) / 4 if tests and conflict == "quality" else None)
            for tests in make_conjunctions(rng, data.schema.columns[3:6], 12)
        )
        raw = as_written(data.schema, data.target, rules, Unordered(conflict)).recount(table, labels)
        tidy = building.rule_set(data, rules, building.class_outcome(data, prior), conflict)
        assert np.allclose(tidy.predict_proba(new_rows(seed)), raw.predict_proba(new_rows(seed)), rtol=0, atol=1e-12)


def test_a_vote_ties_as_decimals_do_and_then_prefers_the_commoner_class():
    voters = [building.rule_list(DATA, [Rule(at_most(cut), 0), Rule((), 1)], LAPLACE) for cut in (6, 8, 2, 0)]
    vote = building.vote(DATA, voters, [0.1, 0.2, 0.3, 0])
    assert vote.n_rules == 6
    assert vote.explain(rows(1, 5, 7))[["prediction", "rule"]].values.tolist() == [["a", 5], ["b", 6], ["b", 6]]
    assert np.allclose(vote.predict_proba(rows(1, 5, 7))[:, 0], [1, 1 / 2, 1 / 3])


@pytest.mark.parametrize(
    ("offset", "unit", "first"), [(0, 1, "2.333"), (1e9, 1, "1000000002.33"), (0, 1e-9, "2.333e-09")]
)
def test_regression_applies_the_printed_mean_at_any_scale(offset, unit, first):
    answers = offset + unit * np.array([1.0, 2, 4, 7, 7, 7, 7, 7, 7, 7])
    model = building.regression_list(DATA, answers, [at_most(3), above(99), above(3), ()])
    assert f"1. IF x <= 3 THEN {first}  [rows: 3, rmse: 1.25" in str(model) and model.n_rules == 3
    assert model.predict(rows(1, 4)).tolist() == [float(first), answers[-1]]
    assert model.predict(rows(None))[0] - offset == pytest.approx(5.6 * unit, rel=1e-3)


def test_each_label_takes_the_first_rule_that_names_it():
    answers = np.column_stack([TABLE.x <= 3, TABLE.x > 2, TABLE.x > 0])
    rules = [(at_most(3), {0: 1}), (at_most(2), {0: 0, 1: 0})]
    targets = [Target(name, (0, 1)) for name in "pqr"]
    model = building.multi_label_list(DATA, targets, answers, rules)
    assert "2. IF x <= 2 THEN q = 0  [q: 2/0]" in str(model)
    assert model.predict(rows(1, 3, 9)).tolist() == [[1, 0, 1], [1, 1, 1], [0, 1, 1]]
    assert np.allclose(model.predict_proba(rows(1)), [[4 / 5, 1 / 4, 11 / 12]])
    assert model.explain(rows(1)).loc[0, ["prediction", "rule", "rule_q"]].tolist() == ["p@r", "1 2 3", 2]


def test_tidying_a_multi_label_list_changes_no_answer():
    for seed in range(30):
        rng, (_, table, labels, _) = np.random.default_rng(seed), make_model("list", 0)
        data, targets = make_dataset(table, labels), [Target(name, (0, 1)) for name in "pqr"]
        conjunctions = make_conjunctions(rng, data.schema.columns[4:6], 10)
        rules = [(tests, {int(at): rng.integers(2) for at in rng.integers(3, size=2)}) for tests in conjunctions]
        model = building.multi_label_list(data, targets, np.zeros((60, 3)), rules)
        matcher, expected = Matcher.for_table(data.schema, new_rows(0), data.schema.positions), np.zeros((200, 3))
        for tests, named in reversed(rules):
            expected[np.ix_(matcher.covers(tests), list(named))] = list(named.values())
        assert np.array_equal(model.predict(new_rows(0)), expected)


def test_hierarchical_rules_hold_frequencies_with_ancestors():
    labels, leaves = ["01", "01/02", "01/02/03", "02"], [2, 2, 1, 3, 3, 3, 3, 3, 3, 0]
    model = building.hierarchical_list(DATA, labels, np.eye(4)[leaves], [at_most(4), ()])
    assert model.predict_proba(rows(1)).tolist() == [[0.75, 0.75, 0.5, 0.25]]
    assert model.predict(rows(1, 9)).tolist() == [[1, 1, 1, 0], [0, 0, 0, 1]]
    assert '1. IF x <= 4 THEN {"01/02/03"}  [rows: 4]' in str(model)
    assert model.recount(TABLE, [labels[leaf] for leaf in leaves]) == model
    added = from_text(str(model).replace("2. ELSE", 'IF x > 8 THEN {"01/02", "02"}\n2. ELSE'))
    assert added.explain(rows(9, 8))["prediction"].tolist() == ["01/02@02", "02"]
    with pytest.raises(InputError, match="line 3: the labels differ"):
        from_text(str(model).replace('THEN {"01/02/03"}', 'THEN {"02"}'))


def test_probabilities_follow_the_counts_whatever_class_a_person_wrote():
    model = building.rule_list(DATA, [Rule(above(6), 1), Rule((), 0)], LAPLACE)
    edited = from_text(str(model).replace("THEN b", "THEN a")).recount(TABLE, list("aaabbabbbb"))
    assert edited.predict(rows(9)).tolist() == ["a"]
    assert edited.predict_proba(rows(9))[0, 0] == pytest.approx(1 / 6)

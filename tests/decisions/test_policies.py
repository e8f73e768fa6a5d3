"""Rules that must stay, and columns that must not be tested."""

import numpy as np
import pytest
from card_tables import CARD_LEARNERS, learn, planted

from antrules import AntRulesClassifier, InputError, make_learner
from antrules.model.storage.loading import from_text

# The data speak against both, and the second could be written more briefly.
POLICY = ["IF years > 9 THEN bad", "IF income < 20000.5 AND income < 30000 AND arrears = yes THEN good"]


def with_policy(fixed_rules=POLICY, **settings):
    return AntRulesClassifier(fixed_rules=fixed_rules, effort=0.3, random_state=0, **settings)


def assert_policy_holds(model, rows):
    assert [rule.is_fixed for rule in model.rules] == [True, True] + [False] * (model.n_rules - 2)
    predictions = model.predict(rows)
    assert set(predictions[rows.years > 9]) == {"bad"}
    assert set(predictions[(rows.years <= 9) & (rows.income < 20000.5) & (rows.arrears == "yes")]) == {"good"}


@pytest.mark.parametrize(
    "settings", [{}, {"aim": "accuracy"}, {"cutoff": 0.3}, {"min_recall": 0.8}, {"min_cases": 100}]
)
def test_fixed_rules_stay_as_written_and_first(training, unseen, settings):
    model = with_policy(**settings).fit(*training).model_
    assert_policy_holds(model, unseen[0])
    assert [[test.value for test in rule.conditions] for rule in model.rules[:2]] == [[9], [20000.5, 30000, "yes"]]
    assert model.n_rules > 3
    assert sum(sum(rule.counts) for rule in model.rules) == len(training[0])


def test_fixed_rules_outlast_editing_and_later_decisions(training, unseen):
    model = with_policy("\n".join(POLICY)).fit(*training).model_
    for changed in (model.with_cutoff(0), model.with_cutoff(1), model.recount(*unseen), from_text(str(model))):
        assert_policy_holds(changed.with_costs({"bad": 3}), unseen[0])
    rows, labels = unseen
    is_first = (rows.years > 9).to_numpy()
    assert model.predict_proba(rows)[is_first, 0] == pytest.approx((labels[is_first] == "bad").mean(), abs=0.06)


def test_printed_rules_can_be_pasted_as_fixed_rules(training):
    model = with_policy(None).fit(*training).model_
    lines = [line for line in str(model).splitlines() if " IF " in line][:2]
    again = with_policy(lines).fit(*training).model_
    assert [rule.conditions for rule in again.rules[:2]] == [rule.conditions for rule in model.rules[:2]]


def test_fixed_rules_count_towards_the_limits(training):
    assert with_policy(max_size=6).fit(*training).model_.n_conditions in (5, 6)
    assert with_policy(max_size=4).fit(*training).model_.n_conditions == 4
    assert with_policy(max_rules=3).fit(*training).model_.n_rules == 3


@pytest.mark.parametrize("leaves", ["no row", "one class"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_fixed_rules_that_leave_nothing_to_learn(training, leaves):
    table, _ = training
    labels = np.where(table.years > 9, "bad", "good")
    policy = POLICY[:1] + ["IF years <= 9 THEN good"] * (leaves == "no row")
    model = with_policy(policy).fit(table, labels).model_
    assert model.n_rules == len(policy) + 1
    assert (model.predict(table) == labels).all()


def test_a_fixed_rule_may_name_a_category_that_no_row_has(training):
    table, labels = training
    with pytest.warns(UserWarning, match="no training row has 'boat'"):
        learner = with_policy("IF home = boat THEN bad").fit(table, labels)
    assert set(learner.predict(table.assign(home="boat"))) == {"bad"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fixed_rules": "IF yeras > 9 THEN bad"}, "line 1.*years"),
        ({"fixed_rules": "IF years > 9 THEN worse"}, "line 1.*worse"),
        ({"fixed_rules": "ELSE good"}, "fixed_rules"),
        ({"fixed_rules": 7}, "must be text"),
        ({"max_size": 3}, "go beyond"),
        ({"max_rules": 2}, "go beyond"),
        ({"protected": ["years"]}, "which is protected"),
    ],
)
def test_bad_fixed_rules(training, settings, message):
    with pytest.raises(InputError, match=message):
        with_policy(**settings).fit(*training)


@pytest.mark.parametrize("task", CARD_LEARNERS)
def test_a_protected_column_is_on_no_line(task):
    table, answers = planted(task, 500)
    model = learn(task, table, answers, protected=["arrears", "income"])
    assert "years" in model.used_columns
    assert not {"arrears", "income"} & set(model.used_columns)
    assert model.origin["settings"]["protected"] == ["arrears", "income"]


@pytest.mark.parametrize("name", ["antrules", "auto"])
def test_a_protected_column_is_in_no_rule_and_need_not_be_scored(training, name):
    table, labels = training
    model = make_learner(name, protected="arrears", effort=0.1, random_state=0).fit(table, labels).model_
    assert "years" in model.used_columns and "arrears" not in model.used_columns
    assert (model.predict(table.drop(columns="arrears")) == model.predict(table)).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_with_every_column_protected_nothing_is_tested(shape, training):
    table, labels = training
    assert shape(protected=table.columns).fit(table, labels).model_.n_conditions == 0


def test_a_misspelt_protected_column_is_refused(shape, training):
    with pytest.raises(InputError, match="arrears"):
        shape(protected=["arears"]).fit(*training)

import io
import json
import re
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from awkward_tables import awkward_table
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import FuzzyRuleClassifier, InputError
from antrules.export import plot_memberships
from antrules.model.storage.loading import from_json
from antrules.model.storage.saving import to_json

LINE = pd.DataFrame({"x": [1, 2, 5, 7]}), list("AABB")


def yager(power):
    return (
        lambda u, v: 1 - min(1, ((1 - u) ** power + (1 - v) ** power) ** (1 / power)),
        lambda u, v: min(1, (u**power + v**power) ** (1 / power)),
    )


PAIRS = {
    "min": (min, max),
    "product": (lambda u, v: u * v, lambda u, v: u + v - u * v),
    "lukasiewicz": (lambda u, v: max(0, u + v - 1), lambda u, v: min(1, u + v)),
    "yager2": yager(2),
    "yager0.5": yager(0.5),
}
TEST = re.compile(
    r'(?:(\S+) <= )?("debt \(%\)"|[a-z]+) (<=|>=|=|!=|not in|is not|is) (.*?)'
    r"(?: \((?:fading to (\S+?)(?: and (\S+?))?)?(?:, )?(or missing)?\))?"
)


def read_membership(text, row):
    """What a reader makes of one printed test."""
    low, name, operator, value, first_limit, second_limit, or_missing = TEST.fullmatch(text).groups()
    cell = row[name.strip('"')]
    if pd.isna(cell):
        return float(operator == "is" or bool(or_missing))
    if first_limit is None:
        named = [word.strip('"') for word in value.strip("{}").split(", ")]
        return float((str(cell).lower() in named) == (operator in ("=", "is")))
    number = (lambda day: pd.Timestamp(day).timestamp()) if name == "seen" else float
    sides = [(low, first_limit), (value, second_limit)] if low else [(value, first_limit)]
    return min(np.clip((number(cell) - number(end)) / (number(core) - number(end)), 0, 1) for core, end in sides)


def test_the_known_rules_and_degrees():
    learner = FuzzyRuleClassifier(shuffle=False).fit(*LINE)
    assert "1. IF x <= 2 (fading to 5) THEN A  [rows: 2]\n2. IF x >= 5 (fading to 2) THEN B" in str(learner.model_)
    assert learner.model_.degrees([[3], [-np.inf], [5], [np.nan]]).tolist() == [[2 / 3, 1 / 3], [1, 0], [0, 1], [0, 0]]
    explained = learner.explain(pd.DataFrame({"x": [3, 4, None]}, index=[7, 8, 9]))
    assert explained["rule"].to_dict() == {7: 1, 8: 2, 9: 3} and explained["text"][9] == "ELSE A"
    assert learner.n_epochs_ == 3


def test_ties_and_uncovered_rows_go_to_the_commoner_class():
    learner = FuzzyRuleClassifier(shuffle=False).fit(*LINE, sample_weight=[1, 1, 1, 5])
    assert learner.predict([[3.5], [np.nan]]).tolist() == ["B", "B"]
    assert learner.predict_proba([[np.nan]]).tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize("norm", PAIRS)
def test_the_printed_rules_are_the_model(norm):
    (table, labels), (new, _) = awkward_table(0), awkward_table(1, 40, unseen=True)
    model = FuzzyRuleClassifier(norm=norm, random_state=0).fit(table, labels).model_
    rules, (both, either) = re.findall(r"IF (.*) THEN (\w+)", str(model)), PAIRS[norm]
    expected = pd.DataFrame(0.0, new.index, model.classes)
    for index, row in new.iterrows():
        for tests, label in rules:
            activation = reduce(both, [read_membership(test, row) for test in tests.split(" AND ")])
            expected.loc[index, label] = either(expected.loc[index, label], activation)
    assert ((expected > 0) & (expected < 1)).to_numpy().any()
    np.testing.assert_allclose(model.degrees(new), expected, atol=1e-7)
    copy, shares = from_json(to_json(model)), model.predict_proba(new)
    assert copy == model and str(copy) == str(model) and (copy.predict_proba(new) == shares).all()
    assert (model.classes[shares.argmax(axis=1)] == model.predict(new)).all()
    assert (np.vstack([model.predict_proba(new[at : at + 1]) for at in range(10)]) == shares[:10]).all()
    assert (model.predict_proba(pd.concat([new] * 420))[-40:] == shares).all() and len(model.explain(new[:0])) == 0
    assert model.to_frame()["n_conditions"].sum() == model.n_conditions


@pytest.mark.parametrize("norm", PAIRS)
def test_each_training_row_belongs_wholly_to_its_class(norm):
    table, labels = awkward_table(3)
    model = FuzzyRuleClassifier(norm=norm, random_state=1).fit(table, labels).model_
    assert (model.degrees(table) == (labels.to_numpy()[:, None] == model.classes)).all()


def test_only_the_seed_and_the_rows_contents_decide_the_rules():
    table, labels = awkward_table(4)
    model = FuzzyRuleClassifier(random_state=0).fit(table, labels).model_
    assert FuzzyRuleClassifier(random_state=0).fit(table[::-1], labels[::-1]).model_ == model
    assert FuzzyRuleClassifier(norm="product", random_state=0).fit(table, labels).model_.rules == model.rules
    assert FuzzyRuleClassifier(random_state=1).fit(table, labels).model_ != model
    large = FuzzyRuleClassifier(min_cases=4, random_state=0).fit(table, labels).model_
    assert large.rules == tuple(rule for rule in model.rules if rule.rows >= 4) != model.rules
    assert set(FuzzyRuleClassifier(min_cases=999).fit(table, labels).explain(table)["rule"]) == {1}


def test_contradictions_blanks_infinities_and_many_categories():
    assert FuzzyRuleClassifier().fit([[1], [1], [1]], list("abb")).predict([[1], [9]]).tolist() == ["b", "b"]
    assert FuzzyRuleClassifier().fit([[1]] * 3 + [[2]] * 5, list("aabbbbbb")).predict([[1]]) == ["a"]
    table = pd.DataFrame({"noise": np.arange(20) % 7, "income": [*range(15), *[None] * 5]})
    model = FuzzyRuleClassifier(random_state=0).fit(table, ["good"] * 15 + ["bad"] * 5).model_
    assert model.to_frame()["conditions"].tolist() == ["income is missing", "income is not missing", ""]
    extreme = [[-np.inf], [0], [np.inf]]
    assert from_json(to_json(FuzzyRuleClassifier().fit(extreme, list("aba")).model_)).predict(extreme)[1] == "b"
    names = pd.DataFrame({"name": ["common"] * 9 + [f"n{number}" for number in range(300)]})
    assert FuzzyRuleClassifier().fit(names, ["a"] * 9 + ["b"] * 300).score(names, ["a"] * 9 + ["b"] * 300) == 1


def test_bad_settings_files_and_exports_are_refused():
    for setting in ({"norm": "max"}, {"shrink": 1}, {"max_epochs": 0}, {"shuffle": "yes"}, {"min_cases": -1}):
        with pytest.raises(InputError, match=next(iter(setting))):
            FuzzyRuleClassifier(**setting).fit(*LINE)
    model = FuzzyRuleClassifier().fit(*LINE).model_
    for damage in ({"fades_to": -9}, {"fades_to": None}, {"fades_to": "x"}, {"operator": "="}, {"or_missing": 1}):
        document = json.loads(to_json(model))
        document["model"]["rules"][0]["if"][0] |= damage
        with pytest.raises(InputError):
            from_json(json.dumps(document))


def test_the_plot_draws_the_printed_knots():
    pytest.importorskip("matplotlib")
    learner = FuzzyRuleClassifier(shuffle=False).fit(LINE[0].rename(columns={"x": "$x^$"}), ["$_$", "$_$", "B", "B"])
    figure = plot_memberships(learner)
    falling, rising = (line.get_xydata().tolist() for line in figure.axes[0].lines)
    assert falling[1:] == [[2, 1], [5, 0]] and rising[:2] == [[2, 0], [5, 1]]
    figure.savefig(io.BytesIO(), format="svg")
    model = FuzzyRuleClassifier(random_state=0).fit(*awkward_table(0)).model_
    dated = plot_memberships(model, ["seen"], range(1, model.n_rules))
    assert dated.axes[0].lines[0].get_xdata().dtype.kind == "M"
    for choice, message in (({"columns": ["town"]}, "town"), ({"rules": [0]}, "rule 0")):
        with pytest.raises(InputError, match=message):
            plot_memberships(model, **choice)


@parametrize_with_checks([FuzzyRuleClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)

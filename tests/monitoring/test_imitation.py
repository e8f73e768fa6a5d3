import json

import numpy as np
import pandas as pd
import pytest
from loan_tables import loans
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import antrules
from antrules.model.profile import profile_of

TABLE = loans(1200).set_index("customer_id")
X = TABLE.drop(columns="outcome")
NUMBERS = X[["age", "debt (%)"]]


def test_a_rule_like_model_is_recovered_from_its_classes():
    said = np.where((X["age"] < 35) & (X["housing"] == "rent"), "refer", "accept")
    results = antrules.imitate(said, X)
    assert (results.kind, results.fidelity, results.n_rows) == ("classes", 1, 300)
    assert set(results.model.used_columns) == {"age", "housing"} and results.segments.empty


def test_fidelity_is_from_unseen_rows():
    noise = np.random.default_rng(9).choice(["a", "b"], len(X))
    results = antrules.imitate(noise, X, "prism")
    assert np.mean(results.model.predict(X) == noise) > 0.8 > 0.6 > results.fidelity
    assert "unexplained" in str(results)


def test_what_the_rules_miss_is_named():
    said = (X["debt (%)"] > 40) | (X["age"] > 64)
    results = antrules.imitate(said, X, max_rules=2, max_conditions=1)
    assert results.model.used_columns == ("debt (%)",)
    assert results.segments["where"][0].startswith("age is above 6")
    differing = X.loc[results.rows.query("gap > 0").index]
    assert len(differing) == round((1 - results.fidelity) * 300) and (differing["age"] > 64).mean() > 0.9


@pytest.mark.parametrize("learner", ["antrules", "scorecard"])
def test_probabilities_are_imitated(learner):
    original = make_pipeline(StandardScaler(), LogisticRegression()).fit(NUMBERS, TABLE["outcome"])
    results = antrules.imitate(original, NUMBERS, learner)
    tested = NUMBERS.loc[results.rows.index]
    expected = r2_score(original.predict_proba(tested), results.model.predict_proba(tested))
    assert results.fidelity == pytest.approx(expected) and results.fidelity > 0.9
    assert results.model.classes.tolist() == ["bad", "good"] and results.model.n_conditions <= 20
    json.dumps(results.to_dict(), allow_nan=False)


def test_a_column_for_each_class_names_the_classes():
    shares = np.exp(np.column_stack([X["age"] / 15, X["debt (%)"] / 15, np.full(len(X), 3.0)]))
    said = pd.DataFrame(shares / shares.sum(axis=1, keepdims=True), columns=["probability(old)", "owing", "neither"])
    results = antrules.imitate(said, X)
    assert results.model.classes.tolist() == ["neither", "old", "owing"] and results.fidelity > 0.85


def test_numbers_are_imitated_from_an_array():
    array = NUMBERS.to_numpy()
    results = antrules.imitate(LinearRegression().fit(array, array @ [3, -2]), array)
    assert results.kind == "numbers" and results.fidelity > 0.95


def test_a_classifier_without_probabilities_gives_its_classes():
    original = LinearSVC().fit(NUMBERS, TABLE["outcome"])
    assert antrules.imitate(original, NUMBERS).kind == "classes"
    with pytest.raises(antrules.InputError, match="gives no probabilities"):
        antrules.imitate(original, NUMBERS, kind="probabilities")


def test_repeating_a_row_for_each_class_does_not_make_its_values_common(tmp_path):
    table = X.copy()
    table.iloc[:9, table.columns.get_loc("housing")] = "lighthouse"
    model = antrules.imitate(np.where(table["housing"] == "rent", 0.7, 0.1), table).model
    model.save(tmp_path / "model.json")
    assert model.used_columns == ("housing",) and "lighthouse" not in (tmp_path / "model.json").read_text()
    assert profile_of(model).n_rows == 900


@pytest.mark.parametrize(
    ("said", "arguments", "message"),
    [
        (np.ones(len(X)), {}, "same in every row"),
        (X["age"][:99], {}, "99 predictions"),
        (X["income"], {}, "is not a prediction"),
        (NUMBERS, {}, "add up to 1"),
        (X["age"], {"learner": "antrules"}, "these predictions are numbers"),
        (X["age"], {"kind": "number"}, "did you mean 'numbers'"),
        ("risk", {}, "not a str"),
    ],
)
def test_bad_input_is_refused(said, arguments, message):
    with pytest.raises(antrules.InputError, match=message):
        antrules.imitate(said, X, **arguments)

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from study_learners import Threshold, logged_fits, noisy_table, without_times

from antrules import InputError, compare, make_learner
from antrules.study.fingerprints import fingerprint
from antrules.study.tables import Table


def run(data, learners, **options):
    return compare(data, learners, **{"n_jobs": 1, "folds": 3, "progress": False} | options)


@pytest.mark.parametrize("learner", [LogisticRegression(), LinearSVC(), make_learner("prism")], ids=repr)
def test_figures_match_scikit_learn(learner):
    frame, folds = noisy_table(), np.arange(90) % 3
    inputs, labels = frame[["x", "z"]], frame["outcome"]
    results = run(Table("t", inputs, labels, folds), [learner]).results
    scorers = {"accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy", "auc": "roc_auc"}
    expected = cross_validate(learner, inputs, labels, cv=PredefinedSplit(folds), scoring=scorers)
    for score in scorers:
        np.testing.assert_allclose(results[score], expected[f"test_{score}"])


def test_learners_share_stratified_folds_that_change_with_each_repeat(tmp_path):
    frame, logs = noisy_table(), [tmp_path / "a", tmp_path / "b"]
    results = run(frame, {log.name: Threshold(log=log) for log in logs}, repeats=2, seeds=2, seed=7).results
    first, second = ([rows for _, rows in logged_fits(log)] for log in logs)
    assert first == second
    assert (len(first), len(set(first))) == (12, 6)
    assert np.ptp([(frame["outcome"][list(rows)] == "yes").sum() for rows in first]) <= 1
    assert results.groupby("repeat")["seed"].unique().map(list).tolist() == [[7, 8], [9, 10]]


def test_other_estimators_get_text_blanks_and_dates_encoded():
    colours = np.tile(["red", "green", None], 20)
    frame = pd.DataFrame({"colour": pd.Categorical(colours), "age": pd.array([1, None, 3, 4] * 15, dtype="Int64")})
    frame["day"], frame["flag"] = pd.to_datetime(["2020-01-01", None] * 30), pd.array([True, None] * 30)
    frame["outcome"] = [str(colour) for colour in colours]
    summary = run(frame, ["sklearn.tree.DecisionTreeClassifier", LinearSVC(), "prism"]).summary()
    assert summary["failed"].tolist() == [0, 0, 0]
    assert summary.iloc[0][["accuracy", "n_rules", "n_conditions"]].tolist() == [1, 3, 5]
    assert np.isnan(summary.loc["LinearSVC", "n_rules"])


def test_a_failed_fit_is_shown_and_never_averaged_away(tmp_path):
    tables = {"whole": noisy_table(), "other": noisy_table(1).assign(row=0)}
    learners = {"sound": Threshold(), "dummy": DummyClassifier(), "frail": Threshold(on_missing_row="raise")}
    comparison = run(tables, learners, output=tmp_path)
    assert comparison.failures[["table", "learner", "error"]].to_numpy().tolist() == [
        ["whole", "frail", "RuntimeError: row 0 is missing"]
    ]
    assert comparison.summary()["accuracy"].isna().tolist() == [False, False, True]
    assert comparison.scores()["frail"].isna().tolist() == [True, False]
    assert list(comparison.ranking().ranks.index) == ["sound", "dummy"]
    assert run(tables, learners, output=tmp_path).n_reused == 17  # the failure is tried again


def test_resuming_after_a_torn_line_fits_only_what_is_missing(tmp_path):
    learner, journal = Threshold(log=tmp_path / "log"), tmp_path / "fits.jsonl"
    whole = run(noisy_table(), learner, output=tmp_path, folds=5)
    journal.write_bytes(journal.read_bytes()[:-20])
    for n_reused in (4, 5):
        again = run(noisy_table(), learner, output=tmp_path, folds=5)
        assert (again.n_reused, len(logged_fits(tmp_path / "log"))) == (n_reused, 6)
        pd.testing.assert_frame_equal(without_times(again.results), without_times(whole.results))


@pytest.mark.parametrize(
    "change",
    [
        {"data": noisy_table().replace({"row": {5: 500}})},
        {"data": noisy_table().replace({"outcome": {"yes": "no", "no": "yes"}})},
        {"data": noisy_table().astype({"row": "category"})},
        {"data": noisy_table().rename(columns={"z": "w"})},
        {"learners": {"tree": DecisionTreeClassifier(max_depth=1)}},
        {"seed": 1},
        {"folds": 4},
    ],
)
def test_nothing_changed_is_served_from_old_results(tmp_path, change):
    experiment = {"data": noisy_table(), "learners": {"tree": DecisionTreeClassifier()}, "output": tmp_path}
    run(**experiment)
    assert run(**experiment | change).n_reused == 0
    assert run(**experiment).n_reused == 3


@pytest.mark.parametrize(
    "source",
    [
        "step = lambda X: X * {}",
        "factor = {}\ndef step(X): return X * factor",
        "def inner(X): return X * {}\ndef step(X): return inner(X) if len(X) else step(X)",
        "step = (lambda factor: lambda X: X * factor)({})",
        "class Step:\n  def __call__(self, X): return super().__init__() or X * {}\nstep = Step()",
        "import functools, numpy\nstep = functools.partial(numpy.multiply, numpy.full(5000, {}))",
    ],
)
def test_own_code_counts_by_its_content(source):
    def digest(factor):
        namespace = {"__name__": "__main__"}
        exec(source.format(factor), namespace)
        return fingerprint(make_pipeline(FunctionTransformer(namespace["step"]), LogisticRegression()))

    assert digest(2) == digest(2) != digest(3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learners": ["prism", "prism"]}, "listed twice"),
        ({"learners": [LinearRegression()]}, "is not a number"),
        ({"learners": [LinearRegression(), "prism"]}, "predict different things"),
        ({"learners": [FunctionTransformer()]}, "does not predict"),
        ({"learners": ["os.getcwd"]}, "not a scikit-learn estimator"),
        ({"learners": [make_learner("ant-miner", pruner="gredy")]}, "did you mean 'greedy'"),
        ({"target": "x"}, "measurements"),
        ({"target": "outcom"}, "did you mean 'outcome'"),
        ({"data": noisy_table().replace({"outcome": {"no": None}})}, "no label"),
        ({"folds": 91}, "cannot make 91 folds"),
        ({"seeds": 0}, "seeds"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        run(**{"data": noisy_table(), "learners": ["prism"]} | change)

import json
from collections import Counter

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from study_learners import Threshold, logged_fits, noisy_table, without_times

from antrules import InputError, make_learner, tune
from antrules.learners.registry import LEARNERS
from antrules.study.spaces import MODULES, Range, check_space, default_space, objection

CUTS = {"cut": Range(-2.0, 2.0)}


def run(learner, **options):
    usual = {"n_jobs": 1, "folds": 3, "inner_folds": 2, "trials": 10, "progress": False}
    return tune({"t": noisy_table()}, {"it": learner}, **usual | options)


def test_tuning_mends_a_bad_setting_without_seeing_the_outer_fold(tmp_path):
    tuning = run(Threshold(cut=2.0, log=tmp_path / "log"), space=CUTS)
    accuracy = tuning.comparison.summary()["accuracy"]
    assert accuracy["it tuned"] > accuracy["it"] + 0.15
    assert abs(tuning.best["t"]["it"]["cut"]) < 0.7
    fits = Counter(rows for _, rows in logged_fits(tmp_path / "log"))
    outer, inner = ([rows for rows in fits if len(rows) == size] for size in (60, 30))
    assert len(outer) == 3
    assert all(sum(first | second == rows for first in inner for second in inner) == 2 for rows in outer)
    assert {fits[rows] for rows in inner} == {10}


def test_a_resumed_search_makes_the_same_trials(tmp_path):
    whole = run(Threshold(), space=CUTS, output=tmp_path, folds=2)
    lines = (tmp_path / "fits.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "fits.jsonl").write_text("".join(lines[:57]))
    resumed = run(Threshold(), space=CUTS, output=tmp_path, folds=2)
    pd.testing.assert_frame_equal(without_times(resumed.trials), without_times(whole.trials))
    assert len((tmp_path / "fits.jsonl").read_text().splitlines()) == len(lines)


def test_size_chooses_the_smallest_model_near_the_best():
    tuning = run(DecisionTreeClassifier(), space={"max_depth": Range(1, 4)}, size=True, tolerance=0.05, folds=2)
    for _, search in tuning.trials.groupby("fold"):
        near = search[search["accuracy"] >= search["accuracy"].max() - 0.05]
        assert search.loc[search["chosen"], "n_conditions"].tolist() == [near["n_conditions"].min()]
        assert search.loc[search["chosen"], "on_front"].all()
    sizes = tuning.comparison.summary()["n_conditions"]
    assert sizes["it tuned"] < sizes["it"] / 2


def test_failed_trials_are_kept_and_never_chosen():
    trials = run(Threshold(cut=2.0), space={"cut": [0.0], "on_missing_row": [None, "raise"]}, trials=6).trials
    failed = trials[trials["error"].notna()]
    assert {json.loads(settings)["on_missing_row"] for settings in failed["settings"]} == {"raise"}
    assert not failed["chosen"].any()
    assert failed["accuracy"].isna().all()


def test_a_learner_that_always_fails_is_not_scored():
    tuning = run(DecisionTreeClassifier(max_depth=-1), space={"min_samples_leaf": [1, 2]}, trials=2)
    assert len(tuning.comparison.failures) == 6
    assert tuning.best == {}


@pytest.mark.parametrize("name", [name for name, entry in LEARNERS.items() if entry.home.endswith("Classifier")])
def test_every_space_names_real_settings(name):
    learner = make_learner(name)
    try:
        space = default_space(learner)
    except InputError as error:
        assert "--vary" in str(error)
        return
    check_space(name, learner, space)
    for setting, values in space.items():
        for value in (values.low, values.high) if isinstance(values, Range) else values:
            assert objection(learner, {setting: value}) is None


def test_spaces_leave_the_users_settings_alone():
    assert set(default_space(make_learner("cant-miner2", pruner="none"), "modules")) == set(MODULES) - {"pruner"}
    assert "hybrid_terms" in default_space(make_learner("ant-miner-hybrid"), "parameters")


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (Threshold(), {}, "say what to tune"),
        (Threshold(), {"space": {"cutt": [1]}}, "did you mean 'cut'"),
        (Threshold(), {"space": CUTS, "size": True}, "has no size"),
        (Threshold(), {"space": CUTS, "score": "auc"}, "has no auc"),
        (make_learner("ant-miner"), {"space": {"pruner": ["none", "gredy"]}}, "did you mean 'greedy'"),
    ],
)
def test_bad_input_is_named(learner, options, message):
    with pytest.raises(InputError, match=message):
        run(learner, **options)

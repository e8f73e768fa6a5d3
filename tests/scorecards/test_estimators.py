import pickle

import numpy as np
import pandas as pd
import pytest
from card_tables import CARD_LEARNERS, noise, planted
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import AntScoreClassifier, AntScoreRegressor, AntScoreSurvival, InputError, make_learner
from antrules.model.storage.loading import from_json
from antrules.model.storage.saving import to_json


@parametrize_with_checks([AntScoreClassifier(effort=0.2), AntScoreRegressor(effort=0.2)])
def test_scikit_learn(estimator, check):
    check(estimator)


def test_auto_is_cloned_and_pickled():
    table, labels = planted("risk", 100)
    learner = make_learner("auto", effort=0.1, random_state=0).fit(table, labels)
    for copy in (clone(learner).fit(table, labels), pickle.loads(pickle.dumps(learner))):
        assert copy.model_ == learner.model_ and copy.choice_ == learner.choice_


def test_a_survival_scorecard_is_cloned_and_pickled():
    table, answers = planted("survival", 300)
    learner = AntScoreSurvival(times=[5, 1], random_state=0).fit(table, answers)
    assert list(learner.predict_survival(table)) == [1, 5]
    for copy in (clone(learner).fit(table, answers), pickle.loads(pickle.dumps(learner))):
        pd.testing.assert_frame_equal(copy.predict_survival(table), learner.predict_survival(table))


def test_a_survival_scorecard_in_a_pipeline_and_a_search():
    table, answers = planted("survival", 400)
    pipeline = make_pipeline(FunctionTransformer(), AntScoreSurvival(effort=0.3, random_state=0))
    assert cross_val_score(pipeline, table, answers, cv=2).min() > 0.68
    search = GridSearchCV(pipeline, {"antscoresurvival__max_size": [1, 4]}, cv=2).fit(table, answers)
    assert search.best_params_ == {"antscoresurvival__max_size": 4}


def test_times_and_events_in_each_form():
    table, answers = planted("survival", 200)
    record = np.array(list(zip(answers.left == 1, answers.months, strict=True)), [("left", bool), ("months", float)])
    forms = [answers, answers.to_numpy(), answers.astype({"left": bool}), record]
    scores = [AntScoreSurvival(random_state=0).fit(table, form).predict(table).tolist() for form in forms]
    assert len(set(scores[0])) > 1
    assert scores == [scores[0]] * len(forms)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"left": 0}, "no event"), ({"left": 2}, "left"), ({"months": -1.0}, "months"), ({"months": np.nan}, "no label")],
)
def test_bad_times_and_events(change, message):
    table, answers = planted("survival", 30)
    with pytest.raises(InputError, match=message):
        AntScoreSurvival().fit(table, answers.assign(**change))


def test_a_time_beyond_the_follow_up_is_pointed_out():
    with pytest.warns(UserWarning, match="No row was followed beyond"):
        AntScoreSurvival(times=[1e6], effort=0.2).fit(*planted("survival", 200))


@pytest.mark.parametrize(
    ("task", "score", "least"),
    [
        ("risk", "accuracy", 0.75),
        ("risk", "auc", 0.75),
        ("risk", "log_loss", -0.5),
        ("amount", "r2", 0.5),
        ("survival", "concordance", 0.7),
    ],
)
def test_the_front_keeps_the_models_that_beat_every_shorter_one(task, score, least):
    learner = CARD_LEARNERS[task](effort=0.3, random_state=0)
    table, answers = planted(task, 500)
    front = learner.front(table, answers, complexities=[0.003, 0.05, 1], score=score)
    merits = (-front[score] if score == "log_loss" else front[score]).tolist()
    assert not hasattr(learner, "model_")
    assert len(front) > 1 and front["n_conditions"].is_monotonic_increasing
    assert front["on_front"].tolist() == [merit > max(merits[:at], default=-np.inf) for at, merit in enumerate(merits)]
    assert max(merits) > least
    assert (
        front["model"].iloc[-1]
        == learner.set_params(complexity=front["complexity"].iloc[-1]).fit(table, answers).model_
    )


def test_the_front_refuses_the_score_of_another_task():
    with pytest.raises(InputError, match="r2"):
        AntScoreRegressor().front(*planted("amount", 30), score="auc")


def test_auto_takes_a_list_for_logic_and_a_scorecard_for_a_sum():
    chance = np.random.default_rng(0)
    table = noise(chance, 600, 10) < 0.5
    logical = make_learner("auto", effort=0.3, random_state=0).fit(table, table.noise0 ^ table.noise1 ^ table.noise2)
    additive = make_learner("auto", effort=0.3, random_state=0).fit(table, table.iloc[:, :9].sum(axis=1) > 4)
    assert logical.model_.kind == "rule-list" and logical.choice_.startswith("Chose a list")
    assert additive.model_.kind == "scorecard" and additive.choice_.startswith("Chose a scorecard")
    assert from_json(to_json(additive.model_)).origin == additive.model_.origin

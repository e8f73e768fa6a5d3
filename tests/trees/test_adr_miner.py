import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from tree_tables import awkward, weather

from antrules import ADRMinerClassifier, C45Classifier, InputError, load
from antrules.learners import base
from antrules.search.selection.adr import Subset, keep_chances, reinforced


def blobs(n_rows=80):
    rng = np.random.default_rng(0)
    labels = np.arange(n_rows) % 2
    return rng.normal(size=(n_rows, 2)) + labels[:, None], labels


def test_the_chance_of_keeping_a_row():
    assert keep_chances(np.zeros(1), 3) == pytest.approx([0.6667], abs=1e-4)
    updated = reinforced(np.zeros(2), Subset(np.array([True, False]), 0.9))
    assert keep_chances(updated, 3) == pytest.approx([0.9321, 0.2258], abs=1e-4)


def test_the_model_is_the_best_subsets_tree(tmp_path):
    table, labels = awkward(1)
    learner = ADRMinerClassifier(iterations=4, random_state=0).fit(table, labels)
    kept = learner.support_
    assert learner.model_ == C45Classifier().fit(table[kept], labels[kept]).model_
    assert learner.history_["best"].iloc[-1] == pytest.approx(learner.score(table, labels))
    learner.model_.save(tmp_path / "tree.json")
    assert f"selection: {kept.sum()} of 150 rows" in str(load(tmp_path / "tree.json"))


def test_the_final_classifier_and_the_threads_never_change_the_rows(monkeypatch):
    table, labels = blobs()
    scorer = DecisionTreeClassifier(max_features=1)
    plain = ADRMinerClassifier(scorer, iterations=3, random_state=0).fit(table, labels)
    monkeypatch.setattr(base, "thread_count", lambda n_jobs: 3)
    paired = ADRMinerClassifier(scorer, SVC(), iterations=3, random_state=0).fit(table, labels)
    assert paired.support_.tolist() == plain.support_.tolist()
    assert paired.estimator_.shape_fit_ == (plain.support_.sum(), 2)
    assert not hasattr(paired, "predict_proba")
    assert not hasattr(scorer, "tree_")


def test_a_users_classifier_pickles_but_refuses_json(tmp_path):
    table, labels = blobs()
    learner = ADRMinerClassifier(KNeighborsClassifier(1), iterations=2, random_state=0).fit(table, labels)
    assert pickle.loads(pickle.dumps(learner)).predict(table).tolist() == learner.predict(table).tolist()
    with pytest.raises(InputError, match="your own KNeighborsClassifier"):
        learner.model_.save(tmp_path / "model.json")


@pytest.mark.parametrize("convert", [lambda table: table, lambda table: pl.DataFrame(table.to_dict("list"))])
def test_as_a_sampler(convert):
    table, labels = weather()
    sampler = ADRMinerClassifier(iterations=3, random_state=0)
    rows, answers = sampler.fit_resample(convert(table), labels.tolist())
    assert type(rows) is type(convert(table))
    assert list(rows["humidity"]) == table["humidity"][sampler.support_].tolist()
    assert answers == labels[sampler.support_].tolist()


def test_a_class_of_one_row_survives_and_held_out_rows_are_never_kept():
    table, labels = blobs()
    labels[0] = 2
    learner = ADRMinerClassifier(iterations=3, validation_fraction=0.5, random_state=0).fit(table, labels)
    assert learner.support_[0]
    assert learner.support_.sum() <= 41


def test_it_stops_when_nothing_improves():
    table, labels = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20)
    assert len(ADRMinerClassifier(stagnation=3, random_state=0).fit(table, labels).history_) == 4


def test_a_classifier_that_fails_on_some_subsets_or_on_all():
    table, labels = blobs(10)
    learner = ADRMinerClassifier(QuadraticDiscriminantAnalysis(), iterations=3, random_state=0).fit(table, labels)
    assert np.bincount(labels[learner.support_]).min() >= 2
    with pytest.raises(InputError, match="any subset.*could not convert"):  # noqa: RUF043
        ADRMinerClassifier(SVC(), iterations=2).fit(*weather())
    with pytest.raises(InputError, match="expected a scikit-learn classifier"):
        ADRMinerClassifier(SVC).fit(table, labels)


@parametrize_with_checks([ADRMinerClassifier(n_ants=2, iterations=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_weights_reach_the_classifiers_and_copies_share_their_fate():
    table, labels = blobs()
    weights = np.arange(80) % 3
    learner = ADRMinerClassifier(iterations=2, random_state=0).fit(table, labels, weights)
    assert not learner.support_[weights == 0].any()
    assert learner.model_.tree.counts.sum() == weights[learner.support_].sum()
    repeated = ADRMinerClassifier(iterations=2, random_state=0).fit(table.repeat(weights, 0), labels.repeat(weights))
    assert repeated.support_.tolist() == learner.support_.repeat(weights).tolist()
    with pytest.raises(InputError, match="KNeighborsClassifier takes no sample_weight"):
        ADRMinerClassifier(KNeighborsClassifier()).fit(table, labels, weights)

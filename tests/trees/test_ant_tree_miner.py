from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from tree_tables import awkward, weather

from antrules import AntTreeMinerClassifier, AntTreeMinerMClassifier, C45Classifier, InputError
from antrules.data.schema import Schema, Target
from antrules.learners import base
from antrules.model.trees.models import ClassTrees
from antrules.model.trees.shape import Tree
from antrules.search.shared.quality import pessimistic_errors
from antrules.search.trees import ant_tree_miner, trails
from antrules.search.trees.measures import Measure, leaf_sums, tree_quality
from antrules.search.trees.state import GrowerSettings

MEASURES = {
    "accuracy": 0.8,
    "pessimistic": 0.7478,
    "f1": 0.75,
    "sens_spec": 0.625,
    "jaccard": 0.6,
    "certainty": 0.5833,
    "m_estimate": 0.68,
    "klosgen": 0.6107,
    "quadratic": 0.8416,
    "log_loss": 0.6093,
}
VARIETY = [
    AntTreeMinerClassifier(iterations=30, random_state=1),
    AntTreeMinerClassifier(iterations=10, dynamic_heuristic=True, heuristic="gain", random_state=1),
    AntTreeMinerMClassifier(iterations=10, quality="f1", validation_fraction=0.3, random_state=1),
    AntTreeMinerMClassifier(iterations=10, mode="integrated", random_state=1),
]


def best_quality(learner):
    return learner.history_.groupby("search")["best"].last().tolist()


def test_the_weather_tree():
    leaves = C45Classifier().fit(*weather()).model_.tree.counts
    charge = sum(pessimistic_errors(counts.sum(), counts.min()) for counts in leaves)
    assert tree_quality(GrowerSettings(2, 3, 0.25, Measure.PESSIMISTIC), charge, 0, 9, 14) == pytest.approx(
        0.6149, abs=1e-4
    )
    learner = AntTreeMinerClassifier(min_cases=2, heuristic="none", random_state=0).fit(*weather())
    found = sum(pessimistic_errors(counts.sum(), counts.min()) for counts in learner.model_.tree.counts)
    assert found <= charge + 1e-9
    assert best_quality(learner) == pytest.approx([1 - found / 14])
    assert trails.bounds(0.6149, 4, 8, 0.9) == pytest.approx((0.0457, 0.6149), abs=1e-4)
    assert trails.bounds(0.5, 1, 1, 0.9) == pytest.approx((0.5, 0.5))


def test_xor_needs_the_heuristic_switched_off():
    table, labels = pd.DataFrame({"a": list("ttff") * 6, "b": list("tftf") * 6}), [0, 1, 1, 0] * 6
    guided = AntTreeMinerClassifier(random_state=0).fit(table, labels)
    assert guided.model_.n_rules == 1
    assert len(guided.history_) == 1 + 41 + 41  # one improvement, then stagnation twice
    assert AntTreeMinerClassifier(heuristic="none", random_state=0).fit(table, labels).score(table, labels) == 1


def test_lazy_evaporation_matches_a_dense_table():
    rng, lazy, dense, found = np.random.default_rng(0), trails.new_trails(1, 1, 200, 0.9), {}, np.empty(4)
    for iteration in range(200):
        if iteration % 37 == 0:
            trails.settle(lazy)
            lazy.lowest[0], lazy.highest[0] = rng.uniform(0.01, 0.2), 0.5 + iteration / 500
        pairs = {(np.uint64(32 * rng.integers(9)), rng.integers(4)) for _ in range(2)}  # all in one bucket
        for edge, column in pairs:
            trails.deposit(lazy, 0, edge, column, 0.5)
            dense.setdefault(edge, np.full(4, lazy.highest[0]))
        trails.evaporate(lazy)
        for edge, levels in dense.items():
            added = [0.05 * ((edge, column) in pairs) for column in range(4)]
            levels[:] = np.clip(0.9 * levels + added, lazy.lowest[0], lazy.highest[0])
            trails.read_edge(lazy, edge, found)
            assert found == pytest.approx(levels)


@pytest.mark.parametrize(("name", "expected"), MEASURES.items())
def test_the_ten_measures(name, expected):
    measure = Measure[name.upper()]
    grower = SimpleNamespace(
        settings=GrowerSettings(2, 3, 0.25, measure), deviate=0.6925, status=[SimpleNamespace(prior=0.4)]
    )
    first, second = np.sum([leaf_sums(grower, 0, counts) for counts in ([10, 30], [50, 10])], axis=0)
    assert tree_quality(grower.settings, first, second, 40, 100) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", MEASURES)
def test_the_reported_quality_is_that_of_the_printed_trees(name):
    learner = AntTreeMinerMClassifier(quality=name, iterations=5, random_state=0).fit(*awkward(1))
    model, measure = learner.model_, Measure[name.upper()]
    for tree, prior, reported in zip(model.trees, model.prior, best_quality(learner), strict=True):
        status = [SimpleNamespace(prior=prior)]
        grower = SimpleNamespace(settings=GrowerSettings(2, 3, 0.25, measure), deviate=0.6925, status=status)
        sums = np.sum([leaf_sums(grower, 0, counts) for counts in tree.counts if counts.any()], axis=0)
        assert tree_quality(grower.settings, *sums, prior * 150, 150) == pytest.approx(reported, abs=1e-4)


@pytest.mark.parametrize("name", ["accuracy", "log_loss", "quadratic", "jaccard", "pessimistic"])
def test_the_integrated_mode_scores_the_whole_model(name):
    table, labels = awkward(1)
    learner = AntTreeMinerMClassifier(mode="integrated", quality=name, iterations=5, random_state=0).fit(table, labels)
    truth, shares = labels.to_numpy()[:, None] == learner.classes_, learner.predict_proba(table)
    said = learner.predict(table)[:, None] == learner.classes_
    leaves = np.concatenate([tree.counts for tree in learner.model_.trees])
    extra = sum(pessimistic_errors(counts.sum(), counts.min()) - counts.min() for counts in leaves)
    expected = {
        "accuracy": said[truth].mean(),
        "log_loss": np.exp(np.log(shares[truth]).mean()),
        "quadratic": 1 - ((shares - truth) ** 2).sum(axis=1).mean() / 2,
        "jaccard": np.mean((said & truth).sum(axis=0) / (said | truth).sum(axis=0)),
        "pessimistic": said[truth].mean() - extra / 3 / 150,
    }
    assert best_quality(learner) == pytest.approx([expected[name]], abs=1e-4)


def test_held_out_rows_prune_noise_and_are_counted():
    rng = np.random.default_rng(0)
    table, labels = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    learner = AntTreeMinerMClassifier(quality="accuracy", heuristic="none", iterations=3, random_state=0)
    loose = clone(learner).fit(table, labels).model_
    strict = learner.set_params(validation_fraction=0.3).fit(table, labels).model_
    assert strict.n_rules < loose.n_rules / 2
    assert [tree.counts.sum() for tree in strict.trees] == [300, 300]


@pytest.mark.parametrize("scores", [(0.7, 0.9, 0.1), (0.2, 0.4, 0.1)])
def test_the_highest_score_wins_with_or_without_a_claim(scores):
    trees = tuple(Tree((0,), (None,), np.array([[1 - score, score]]) * 1e6) for score in scores)
    model = ClassTrees(Schema(()), Target("y", ("a", "b", "c")), trees, (0.5, 0.25, 0.25))
    table = pd.DataFrame({"x": [0]})
    assert model.predict_proba(table)[0] == pytest.approx(np.array(scores) / sum(scores), abs=1e-5)
    rival = "; 1. ALWAYS a (score 0.7)"
    expected = f"2. ALWAYS b (score 0.9){rival}" if scores[0] > 0.5 else "ALWAYS not b (score 0.4)"
    assert model.explain(table).iloc[0].tolist() == ["b", 2, expected]


@pytest.mark.parametrize("learner", VARIETY)
def test_threads_room_and_the_memo_change_nothing(learner, monkeypatch):
    table, labels = awkward(1, 300)
    expected, new_grower = clone(learner).fit(table, labels), ant_tree_miner.new_grower
    monkeypatch.setattr(base, "thread_count", lambda n_jobs: 3)
    monkeypatch.setattr(ant_tree_miner, "first_room", lambda table, n_trees: n_trees)

    def forgetful(*arguments):
        grower = new_grower(*arguments)
        return grower._replace(memo=grower.memo[:1])

    monkeypatch.setattr(ant_tree_miner, "new_grower", forgetful)
    found = clone(learner).fit(table, labels)
    assert found.model_ == expected.model_
    assert found.history_.equals(expected.history_)


def test_every_class_gets_a_tree_when_time_is_up():
    learner = AntTreeMinerMClassifier(max_time=0, iterations=10**6, stagnation=10**6).fit(*awkward(1))
    assert len(learner.model_.trees) == 3


@pytest.mark.parametrize(
    "setting", [{"mode": "both"}, {"quality": "f2"}, {"heuristic": None}, {"persistence": 1}, {"n_ants": 0}]
)
def test_bad_settings(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        AntTreeMinerMClassifier(**setting).fit(*weather())


@parametrize_with_checks([AntTreeMinerClassifier(iterations=10), AntTreeMinerMClassifier(iterations=10)])
def test_estimator_checks(estimator, check):
    check(estimator)


def jaccard(tp, fp, fn, tn):
    return tp / (tp + fp + fn)


@pytest.mark.parametrize("mode", ["local", "integrated"])
def test_a_plain_function_is_a_measure(mode):
    own, built_in = (
        AntTreeMinerMClassifier(quality=quality, mode=mode, iterations=5, random_state=0).fit(*awkward(1))
        for quality in (jaccard, "jaccard")
    )
    assert str(own.model_) == str(built_in.model_)
    assert best_quality(own) == pytest.approx(best_quality(built_in))
    assert own.model_.origin["settings"]["quality"] == "jaccard"


def test_a_measure_that_is_no_number_counts_as_nothing_and_a_bad_one_is_refused():
    learner = AntTreeMinerMClassifier(quality=lambda tp, fp, fn, tn: (tp - tp) / (fp - fp), iterations=2)
    assert best_quality(learner.fit(*weather())) == [0, 0]
    with pytest.raises(InputError, match="cannot compile"):
        AntTreeMinerMClassifier(quality=lambda tree: 1).fit(*weather())
    with pytest.raises(InputError, match="quality"):
        AntTreeMinerMClassifier(quality="own").fit(*weather())


def test_a_table_of_counts_is_shared_with_the_hold_out():
    table = pd.DataFrame({"x": list("aabb")})
    learner = AntTreeMinerMClassifier(validation_fraction=0.5, iterations=2, random_state=0)
    model = learner.fit(table, [0, 1, 0, 1], [900, 100, 100, 900]).model_
    assert model.predict(table).tolist() == [0, 0, 1, 1]
    assert model.trees[0].counts.tolist() == [[100, 900], [900, 100]]

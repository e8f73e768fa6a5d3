import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward_tables import awkward_table
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import DeepEnsembleClassifier, InputError, MSMRLClassifier, load
from antrules.cli.main import run
from antrules.data.dataset import make_dataset
from antrules.model.storage.loading import from_json, from_text
from antrules.model.storage.saving import to_json
from antrules.search.ensembles import stacking
from antrules.search.ensembles.folds import deal
from antrules.search.ensembles.members import plan_stage

SMALL = {"n_trees": 6, "n_fuzzy": 4, "random_state": 0}
TABLE, LABELS = awkward_table(0)
NEW = awkward_table(1, 60, unseen=True)[0].set_axis(range(100, 160))


@pytest.fixture(scope="module")
def model():
    return MSMRLClassifier(**SMALL, class_weight={"high": 2}).fit(TABLE, LABELS).model_


def with_scores(monkeypatch, *scores):
    left = iter(scores)
    monkeypatch.setattr(stacking, "_accuracy", lambda *_: next(left))


def widths(learner, table, group=0):
    stages = learner._learn(make_dataset(table, LABELS), seed=0).stages  # a fitted model gives members every column
    return [len(stage[group].members[0].schema.columns) for stage in stages]


def test_each_stage_sees_the_known_number_of_columns(monkeypatch):
    numeric, nominal = TABLE[["debt (%)", "age"]], TABLE[["town", "smoker"]]
    assert widths(MSMRLClassifier(**SMALL), numeric) == [2, 2 + 6, 2 + 6]
    assert widths(MSMRLClassifier(**SMALL), nominal) == [2, 2 + 3, 2 + 6]
    assert widths(MSMRLClassifier(**SMALL), numeric.join(nominal), group=1) == [2, 2 + 6, 2 + 6]
    with_scores(monkeypatch, 0.5, 0.6, 0.7)
    assert widths(DeepEnsembleClassifier(max_stages=3, **SMALL), numeric) == [2, 2 + 6, 2 + 12]


@pytest.mark.parametrize(
    ("scores", "tol", "kept"), [((0.8, 0.85, 0.85), 0, 2), ((0.8, 0.85), 0.1, 1), ((0.9, 1.0), 0, 2), ((1.0,), 0, 1)]
)
def test_depth_follows_the_scores(monkeypatch, scores, tol, kept):
    with_scores(monkeypatch, *scores)
    learner = DeepEnsembleClassifier(tol=tol, n_trees=1, n_fuzzy=1).fit(TABLE, LABELS)
    assert learner.n_stages_ == len(learner.model_.stages) == kept and tuple(learner.scores_) == scores


def test_one_stage_is_the_same_in_both_ensembles():
    deep = DeepEnsembleClassifier(max_stages=1, **SMALL).fit(TABLE, LABELS)
    assert deep.model_ == MSMRLClassifier(n_stages=1, **SMALL).fit(TABLE, LABELS).model_
    assert 0.45 < deep.scores_[0] < 0.85 < deep.score(TABLE, LABELS)


def test_a_label_does_not_reach_its_own_new_columns():
    dataset, folds, _ = deal(make_dataset(TABLE, LABELS), 0)
    groups = plan_stage(dataset.schema.columns, 6, 4, np.random.default_rng(0))
    changed = replace(dataset, labels=np.where(folds == 0, (dataset.labels + 1) % 3, dataset.labels))
    before, after = (np.hstack(stacking.out_of_fold(rows, groups, folds, 1)) for rows in (dataset, changed))
    assert (before[folds == 0] == after[folds == 0]).all() and (before != after).any()


def test_repeated_rows_are_spread_over_the_folds():
    table, labels = [[0]] * 50 + [[1]] * 50, list("a" * 40 + "b" * 10 + "a" * 9 + "b" * 40 + "c")
    dataset, folds, _ = deal(make_dataset(table, labels), 0)
    shares = pd.crosstab(dataset.labels, folds, dataset.weights, aggfunc="sum").fillna(0)
    assert shares.sum(axis=1).tolist() == [49, 50, 1]
    assert (shares[:2] >= 10).all(axis=None)
    assert MSMRLClassifier(**SMALL).fit(table, labels).predict([[0], [1]]).tolist() == ["a", "b"]


def test_copies_and_groups_stay_in_one_fold():
    table = np.random.default_rng(0).normal(size=(60, 3))
    labels = np.arange(60) % 2
    copied = deal(make_dataset(table.repeat(5, axis=0), labels.repeat(5)), 0)
    grouped = deal(replace(make_dataset(table, labels), groups=np.arange(60) // 5), 0)
    assert pd.Series(copied.folds).groupby(copied.evidence.values["x0"]).nunique().tolist() == [1] * 60
    assert pd.Series(grouped.folds).groupby(grouped.evidence.groups).nunique().tolist() == [1] * 12


def test_members_print_the_users_counts():
    weights = np.append(10_000, np.full(len(LABELS) - 1, 10))
    model = MSMRLClassifier(**SMALL, n_stages=1).fit(TABLE, LABELS, weights).model_
    assert model.members[0].model.tree.counts.sum() == pytest.approx(weights.sum(), rel=1e-5)


def test_the_printed_recipe_gives_the_probabilities(model):
    table, stages = NEW.copy(), []
    weights = iter(map(float, re.findall(r"group \w+, weight (\d+)\.", str(model))))
    for stage in model.stages:
        groups = [np.mean([member.predict_proba(table) for member in group.members], axis=0) for group in stage]
        stages.append(np.average(groups, axis=0, weights=[next(weights) for _ in stage]))
        for group, shares in zip(stage, groups, strict=True):
            table[list(group.columns)] = (shares + 1e-8).round(3)
    expected = np.mean(stages, axis=0) * [2, 1, 1]
    np.testing.assert_allclose(model.predict_proba(NEW), expected / expected.sum(axis=1, keepdims=True), atol=1e-8)
    expanded = model.expand(NEW)
    pd.testing.assert_frame_equal(expanded, table[expanded.columns])
    assert "stage2.fuzzy.P(low)" in expanded


def test_explanations_cite_printed_rules(model):
    explained, rules = model.explain(NEW), model.to_frame().set_index("rule")
    assert explained.index.equals(NEW.index) and explained["prediction"].tolist() == model.predict(NEW).tolist()
    assert rules.loc[explained["rule"], "member"].tolist() == explained["member"].tolist()
    assert all(rules.loc[row.rule, "conditions"] in row.text for row in explained.itertuples())
    printed = [int(number) for number in re.findall(r"^ *(\d+)\. ", str(model), re.MULTILINE)]
    assert printed == rules.index.tolist() == list(range(1, model.n_rules + 1))
    assert rules["n_conditions"].sum() == model.n_conditions


def test_the_file_and_any_batch_give_the_same_answers(model):
    copy, shares = from_json(to_json(model)), model.predict_proba(NEW)
    assert from_text(str(model)) == model
    assert copy == model and str(copy) == str(model) and (copy.predict_proba(NEW.iloc[:, ::-1]) == shares).all()
    assert (np.vstack([model.predict_proba(NEW[at : at + 1]) for at in range(4)]) == shares[:4]).all()
    assert len(model.explain(NEW[:0])) == 0


def test_a_damaged_file_is_refused(model):
    text = to_json(model)
    for damage in ({"members": []}, {"weight": 0}, {"columns": ["age", "b", "c"]}, {"columns": ["a"]}):
        document = json.loads(text)
        document["model"]["stages"][-1][0] |= damage
        with pytest.raises(InputError, match="damaged"):
            from_json(json.dumps(document))


def test_threads_and_row_order_change_nothing(model, monkeypatch):
    monkeypatch.setattr(stacking, "_THREADED_CELLS", 0)
    assert MSMRLClassifier(**SMALL, class_weight={"high": 2}, n_jobs=2).fit(TABLE[::-1], LABELS[::-1]).model_ == model


def test_awkward_inputs():
    assert MSMRLClassifier(**SMALL).fit([[1], [2]], ["a", "b"]).n_stages_ == 1
    assert len(DeepEnsembleClassifier(**SMALL).fit([[1], [2], [3]], list("abc")).explain([[2]])) == 1
    assert len(MSMRLClassifier(**SMALL).fit([[1]] * 4, list("abbb")).explain([[2], [3]])) == 2
    clash = TABLE.rename(columns={"age": "stage1.trees.P(low)"})
    model = MSMRLClassifier(n_stages=2, n_trees=3, n_fuzzy=0).fit(clash, LABELS, np.linspace(0.1, 1, 120)).model_
    assert [group.columns[1] for group in from_json(to_json(model)).stages[0]] == ["_stage1.trees.P(low)"]
    for setting in ({"n_trees": 0}, {"n_fuzzy": -1}, {"tol": -1}, {"max_stages": 0.5}):
        with pytest.raises(InputError, match=next(iter(setting))):
            DeepEnsembleClassifier(**setting).fit(TABLE, LABELS)


@pytest.mark.parametrize("name", ["prism", "prism-ctc", "fuzzy", "msmrl", "deep-ensemble"])
def test_the_commands_work(name, tmp_path):
    data, saved, scored = (str(tmp_path / file) for file in ("data.csv", "model.json", "scored.csv"))
    TABLE[["age", "town"]].join(LABELS)[:24].to_csv(data, index=False)
    assert not run(["fit", data, "--algorithm", name, "-o", saved])
    assert not run(["predict", saved, data, "-o", scored])
    assert pd.read_csv(scored)["prediction"].tolist() == load(saved).predict(TABLE[:24]).tolist()


@parametrize_with_checks(
    [MSMRLClassifier(n_stages=2, n_trees=4, n_fuzzy=1), DeepEnsembleClassifier(max_stages=2, n_trees=2, n_fuzzy=1)]
)
def test_estimator_checks(estimator, check):
    check(estimator)

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from class_models import predicates_of
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import Function, GeneticClassifier, InputError, load, make_learner
from antrules.export import plot_effectiveness, to_pmml, to_python, to_sql
from antrules.model.conditions import Condition
from antrules.model.predicates.expressions import Call, node_count
from antrules.model.storage.loading import from_json
from antrules.model.storage.saving import to_json
from antrules.study.scores import model_sizes

STRATEGIES = ("best", "vote", "list")


def numbers(n_rows=300, columns="abc"):
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (n_rows, len(columns))), columns=list(columns))


def fitted(table, labels, **settings):
    return GeneticClassifier(random_state=0, **settings).fit(table, labels)


@parametrize_with_checks([GeneticClassifier(population=30, generations=10, random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_wine_is_learnt():
    table, labels = load_wine(return_X_y=True)
    assert cross_val_score(make_learner("genetic", random_state=0), table, labels).mean() > 0.88


def test_a_simple_concept_gives_simple_rules():
    table = pd.DataFrame({"age": np.arange(100), "noise": np.arange(100) % 7})
    text = str(fitted(table, np.where(table["age"] > 50, "old", "young"), strategy="best").model_)
    assert "1. IF age <= 50.5 THEN young  [young: 51]\n2. IF age > 50.5 THEN old  [old: 49]\n3. ELSE young  []" in text


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_rare_class_gets_its_rule(strategy):
    table = numbers(1000)
    labels = (table["a"] > 8.2) & (table["b"] < 2)
    assert 5 < labels.sum() < 20
    assert (fitted(table, labels, strategy=strategy).predict(table) == labels)[labels].all()


def test_arithmetic_finds_a_ratio():
    table = numbers()
    labels = table["a"] / table["b"] > 1.7
    model = fitted(table, labels, functions="compare,logic,/").model_
    assert (model.predict(table) == labels).all()
    assert " / " in str(model)


def test_substrings_reach_unseen_text():
    words = [
        f"{colour} {thing} {at}" for at in range(9) for colour in ("red", "tan") for thing in ("car", "bus", "van")
    ]
    learner = fitted(pd.DataFrame({"ad": words}), ["bus" in word for word in words], functions="text", strategy="best")
    assert learner.predict(pd.DataFrame({"ad": ["old bus", "old Bus", "old van"]})).tolist() == [True, False, False]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_form_of_the_model_agrees(strategy, tmp_path):
    table = numbers().set_axis(range(5, 305))
    labels = np.digitize(table["a"] + np.random.default_rng(1).normal(size=300), [3, 6])
    learner = fitted(table, labels, strategy=strategy, class_weight={0: 2}, generations=20)
    switched = fitted(table, labels, class_weight={0: 2}, generations=20).use_strategy(strategy)
    model, explained = learner.model_, learner.explain(table)
    model.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json") == model == switched.model_ == model.recount(table, labels)
    assert str(load(tmp_path / "m.json")) == str(model)
    assert explained.index.equals(table.index)
    assert (explained["prediction"] == model.predict_proba(table).argmax(axis=1)).all()
    assert (explained["prediction"] == model.to_frame()["prediction"].to_numpy()[explained["rule"] - 1]).all()
    assert all(model.listing.entries[row.rule - 1].text in row.text for row in explained.itertuples())
    assert len(model.explain(table[:0])) == 0


def test_an_own_function_is_used_and_pickles_but_is_not_saved(tmp_path):
    table = numbers()
    labels = np.hypot(table["a"], table["b"]) > 7
    learner = fitted(table, labels, functions=["compare", Function("hypot", ("number",) * 2, "number", np.hypot)])
    assert (learner.predict(table) == labels).all()
    assert pickle.loads(pickle.dumps(learner)).model_ == learner.model_
    for name in ("m.json", "m.txt"):
        with pytest.raises(InputError, match="your own function 'hypot'"):
            learner.model_.save(tmp_path / name)
    with pytest.raises(InputError, match="your own function 'hypot'"):
        to_python(learner.model_)
    with pytest.raises(InputError, match="no SQL template"):
        to_sql(learner.model_)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_columns_that_never_vary_give_the_default_alone(strategy):
    table = pd.DataFrame({"same": [1.0] * 5, "blank": [np.nan] * 5})
    model = fitted(table, list("abbba"), strategy=strategy).model_
    assert (model.n_rules, model.predict(table).tolist()) == (1, ["b"] * 5)


def test_max_time_ends_the_run_early():
    table = numbers()
    assert len(fitted(table, table["a"] > 5, generations=10**9, max_time=0).history_) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"functions": ["arithmetc"]}, "did you mean 'arithmetic'"),
        ({"functions": "logic,topology"}, "no test can be built"),
        ({"functions": [("f", ["number"], "text", abs)]}, "give a number or a boolean"),
        ({"functions": [("f", ["text"], "boolean", abs)]}, "no columns for f"),
        ({"functions": [("f", ["number"], "boolean", len)]}, "one boolean for each row"),
        ({"functions": [("f", ["number"], "boolean", abs, "f({1})")]}, "may refer only to"),
        ({"strategy": "votes"}, "did you mean 'vote'"),
        ({"population": 1}, "population must be"),
        ({"mutation": 2}, "mutation must be"),
        ({"max_nodes": 2}, "no test fits"),
        ({"geometry": "z"}, "unknown column"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        fitted(numbers(), numbers()["a"] > 5, **settings)


@pytest.mark.parametrize(
    "test",
    [
        3,
        {"column": "a"},
        {"function": "and", "of": []},
        {"function": "+", "of": [1, 2]},
        {"function": "eval", "of": []},
    ],
)
def test_a_damaged_rule_is_refused(test):
    document = json.loads(to_json(fitted(numbers(), numbers()["a"] > 5, generations=1).model_))
    document["model"]["rules"][0]["if"] = test
    with pytest.raises(InputError):
        from_json(json.dumps(document))


def test_the_front_is_plotted_from_a_saved_model():
    learner = fitted(*load_wine(return_X_y=True), generations=10)
    lines = plot_effectiveness(from_json(to_json(learner.model_))).axes[0].lines
    for line, (_, rules) in zip(lines, learner.archive_.query("on_front").groupby("class"), strict=True):
        assert list(line.get_xdata()) == rules["nodes"].tolist()
        assert list(line.get_ydata()) == pytest.approx(rules["effectiveness"].tolist(), abs=1e-6)
        assert (np.diff(line.get_ydata()) > 0).all()
    with pytest.raises(InputError, match="cannot be written as pmml"):
        to_pmml(learner.model_)


def test_a_set_of_categories_is_one_test():
    codes = np.arange(400) % 20
    table = pd.DataFrame({"region": [f"r{code}" for code in codes]})
    learner = fitted(table, codes % 2, generations=10)
    assert learner.score(table, codes % 2) == 1
    assert learner.model_.n_rules == 2
    assert " OR " not in str(learner.model_)
    assert learner.model_.n_conditions == 10
    assert " in {" not in str(fitted(table, codes % 2, functions="=,and", generations=10).model_)


def bands():
    """Six classes in a grid, which no rule of one test can tell apart."""
    table = numbers(600)
    return table, (table["a"] > 5) * 3 + (table["b"] > 3.5) + (table["b"] > 6.5)


def test_the_list_narrows_broad_rules():
    learner = fitted(*bands(), generations=0)
    assert not set(learner.model_.to_frame()["conditions"][:-1]) <= set(learner.archive_["conditions"])
    assert learner.score(*bands()) > 0.85


@pytest.mark.parametrize("limit", [{"max_nodes": 7}, {"max_depth": 3}, {"functions": "compare,or"}])
def test_narrowed_rules_keep_the_limits(limit):
    def depth(part):
        return 1 + max(map(depth, part.arguments)) if isinstance(part, Call) else 1 + isinstance(part, Condition)

    model = fitted(*bands(), generations=3, **limit).model_
    assert max(node_count(rule, model.schema) for rule in predicates_of(model)) <= limit.get("max_nodes", 31)
    assert max(map(depth, predicates_of(model))) <= limit.get("max_depth", 6)
    assert (" AND " in str(model)) == ("functions" not in limit)


def test_a_comparison_can_measure_evolved_rules():
    learner = fitted(*bands(), generations=3)
    assert model_sizes(learner) == {"n_rules": learner.model_.n_rules, "n_conditions": learner.model_.n_conditions}

"""A tree's text, file, rules, picture and exports all say the same."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from generated_models import new_rows
from scorers import ENGINES, run
from tree_tables import awkward, weather

from antrules import InputError, make_learner
from antrules.export import to_svg
from antrules.export.code import tree_translation
from antrules.model.storage.loading import from_json, from_text
from antrules.model.storage.saving import to_json

LEARNERS = [
    ("c45", {}),
    ("c45", {"prune": False}),
    ("c45", {"class_weight": "balanced", "min_cases": 5}),
    ("c45", {"min_cases": 500}),
    ("ant-tree-miner", {"iterations": 5}),
    ("ant-tree-miner-m", {"iterations": 5}),
    ("ant-tree-miner-m", {"iterations": 3, "mode": "integrated", "quality": "f1", "validation_fraction": 0.3}),
]


@pytest.fixture(scope="module")
def models():
    return [
        make_learner(name, random_state=0, **settings).fit(*awkward(seed)).model_
        for seed, (name, settings) in enumerate(LEARNERS * 2)
    ]


def assert_agree(engine, models, table):
    for model, rows in zip(models, run(engine, models, table), strict=True):
        found, explained = pd.DataFrame(rows, dtype=object), model.explain(table)
        assert found["prediction"].tolist() == explained["prediction"].tolist()
        assert found["rule"].tolist() == explained["rule"].tolist()
        assert np.allclose(found["probability"].astype(float), model.predict_proba(table).max(axis=1), 0, 2e-9)


@pytest.mark.parametrize("engine", ENGINES)
def test_exports_agree_on_every_row(engine, models):
    assert_agree(engine, models[::3] if engine == "pmml" else models, new_rows(0, 100))


def test_large_trees_agree_too(models, monkeypatch):
    monkeypatch.setattr(tree_translation, "_MOST_REACH_STEPS", 0)
    assert_agree("sqlite", models, new_rows(1, 100))


def test_learnt_trees_read_back_and_recount_to_themselves(models):
    for seed, model in enumerate(models):
        assert from_text(str(model)) == model
        table, labels = awkward(seed)
        if not model.origin["settings"].get("validation_fraction"):
            for tree, recounted in zip(model.trees, model.recount(table, labels).trees, strict=True):
                assert np.allclose(recounted.counts, tree.counts, rtol=1e-4)


@pytest.mark.parametrize(
    "damage",
    [
        lambda nodes: nodes.pop(),
        lambda nodes: nodes.clear(),
        lambda nodes: nodes[1].update(depth=3),
        lambda nodes: nodes[1].update(counts=[1]),
        lambda nodes: nodes[1]["if"].update(value="rain"),
        lambda nodes: nodes[-1]["if"].update(value=77),
    ],
)
def test_a_damaged_tree_is_refused(damage):
    document = json.loads(to_json(make_learner("c45").fit(*weather()).model_))
    damage(document["model"]["nodes"])
    with pytest.raises(InputError, match="damaged"):
        from_json(json.dumps(document))


def test_rules_agree_wherever_nothing_is_blank(models):
    table = new_rows(4, 600).dropna()
    for model in models:
        assert model.to_rules().predict(table).tolist() == model.predict(table).tolist()


def test_an_unseen_category_takes_the_otherwise_branch():
    table, labels = weather()
    model = make_learner("c45").fit(table, labels).model_
    explained = model.explain(table[:2].assign(outlook="fog"))
    assert explained["rule"].tolist() == [4, 5]
    assert explained["text"][0] == "IF outlook not in {overcast, rain} AND humidity <= 76 THEN yes"


def test_the_picture_shows_every_leaf(models):
    for model in models:
        texts = [element.text for element in ElementTree.fromstring(to_svg(model)).findall("{*}text")]
        assert len(texts) == model.n_nodes + model.n_rules
        assert f"{model.n_rules}. {model.outcome_text(model.n_rules - 1)}" in texts[-1]

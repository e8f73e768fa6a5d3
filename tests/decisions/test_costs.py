"""A cut-off or costs choose the answer, and leave the probabilities alone."""

import re

import numpy as np
import pandas as pd
import pytest
from card_tables import learn, planted
from generated_models import make_model

from antrules import AntScoreClassifier, InputError
from antrules.data.schema import Target
from antrules.model.decisions.costs import cost_matrix
from antrules.model.storage.loading import from_text

LOANS = Target("outcome", ("bad", "good"))


def assert_flags_from(model, rows, cutoff):
    risks = model.predict_proba(rows)[:, 0]
    assert ((model.predict(rows) == "bad") == (risks >= cutoff)).all()
    assert (from_text(str(model)).predict(rows) == model.predict(rows)).all()


@pytest.mark.parametrize(
    "costs",
    [
        {"bad": 5},
        {"bad": 5, "good": 1},
        {"bad": {"good": 5}},
        {("bad", "good"): 5},
        [[0, 5], [1, 0]],
        np.array([[-3, 2], [1, 0]]),
        pd.DataFrame([[0, 1], [5, 0]], ["good", "bad"], ["good", "bad"]),
        pd.Series({"bad": 5, "good": 1}),
    ],
)
def test_every_form_of_costs(costs):
    assert cost_matrix(LOANS, costs).tolist() == [[0, 5], [1, 0]]


@pytest.mark.parametrize(
    ("classes", "name"), [((0, 1), "1"), ((False, True), "true"), ((1.0, 2.0), "2"), (("0", "1"), 1)]
)
def test_a_class_may_be_named_as_text(classes, name):
    assert cost_matrix(Target("y", classes), {name: 5}).tolist() == [[0, 1], [5, 0]]


def test_a_table_of_costs_without_names_goes_by_position():
    assert cost_matrix(LOANS, pd.DataFrame([[0, 5], [1, 0]])).tolist() == [[0, 5], [1, 0]]


@pytest.mark.parametrize(
    "costs",
    [
        5,
        "high",
        [1, 5],
        {"bda": 5},
        {"bad": -1},
        {"bad": "5"},
        {"bad": np.nan},
        [[0, 0], [0, 0]],
        [[0, np.inf], [1, 0]],
    ],
)
def test_bad_costs(costs):
    with pytest.raises(InputError, match="cost"):
        cost_matrix(LOANS, costs)


@pytest.mark.parametrize(("setting", "cutoff"), [({"cutoff": 0.25}, 0.25), ({"costs": {"bad": 9}}, 0.1)])
def test_a_learner_flags_from_the_cutoff_and_stays_calibrated(shape, training, unseen, setting, cutoff):
    model = shape(**setting).fit(*training).model_
    rows, labels = unseen
    assert_flags_from(model, rows, cutoff)
    risks = model.predict_proba(rows)[:, 0]
    for part in (risks >= cutoff, risks < cutoff):
        assert risks[part].mean() == pytest.approx((labels[part] == "bad").mean(), abs=0.04)


def test_the_cutoff_is_about_the_positive_class(shape, training, unseen):
    model = shape(cutoff=0.85, positive_class="good").fit(*training).model_
    rows, _ = unseen
    assert ((model.predict(rows) == "good") == (model.predict_proba(rows)[:, 1] >= 0.85)).all()
    assert set(model.predict(rows)) == {"bad", "good"}


@pytest.mark.parametrize("cutoff", [0, 0.1, 0.3, 0.5, 0.7, 1])
def test_moving_the_cutoff_leaves_the_probabilities(model, unseen, cutoff):
    rows, _ = unseen
    moved = model.with_cutoff(cutoff)
    assert_flags_from(moved, rows, cutoff)
    assert np.allclose(moved.predict_proba(rows), model.predict_proba(rows), rtol=0, atol=2e-9)
    assert moved.with_cutoff(0.2) == model.with_costs({"bad": 4})


def test_a_risk_that_equals_the_cutoff_is_flagged(model, unseen):
    rows = unseen[0][:200]
    for cutoff in np.unique(model.predict_proba(rows)[:, 0]).tolist():
        assert_flags_from(model.with_cutoff(cutoff), rows, cutoff)


def test_several_classes_get_the_answer_that_costs_least(shape):
    table, labels = planted("classes", 800)
    costs = np.array([[0, 1, 4], [3, 0, 3], [9, 1, 0]])
    plain = shape().fit(table, labels).model_
    moved = plain.with_costs(costs)
    assert np.allclose(moved.predict_proba(table), plain.predict_proba(table), rtol=0, atol=2e-9)
    assert (moved.predict(table) != plain.predict(table)).any()
    for model in (moved, shape(costs=costs).fit(table, labels).model_):
        expected = model.predict_proba(table) @ costs
        chosen = expected[np.arange(len(table)), model.classes.searchsorted(model.predict(table))]
        assert np.allclose(chosen, expected.min(axis=1))


def test_a_recount_keeps_the_decision(model, unseen):
    rows, labels = unseen
    moved = model.with_cutoff(0.1)
    assert (moved.recount(rows, labels[::-1].to_numpy()).predict(rows) == moved.predict(rows)).all()


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("risk", {"cutoff": 1.5}, "cutoff"),
        ("risk", {"min_recall": 90}, "min_recall"),
        ("risk", {"cutoff": 0.2, "max_flagged": 0.1}, "only one of them"),
        ("risk", {"positive_class": "bda"}, "'bad'"),
        ("classes", {"cutoff": 0.2}, "for two classes"),
        ("classes", {"min_precision": 0.5}, "for two classes"),
    ],
)
def test_bad_settings(shape, task, settings, message):
    with pytest.raises(InputError, match=message):
        shape(**settings).fit(*planted(task, 50))


@pytest.mark.parametrize(
    ("kind", "seed", "message"), [("vote", 0, "only a list or"), ("class-scores", 1, "two classes")]
)
def test_models_that_have_no_cutoff(kind, seed, message):
    with pytest.raises(InputError, match=message):
        make_model(kind, seed)[0].with_cutoff(0.3)


def test_class_weights_do_not_move_a_cutoff():
    rows, labels = planted("risk", 1000)
    assert_flags_from(AntScoreClassifier(cutoff=0.2, class_weight="balanced").fit(rows, labels).model_, rows, 0.2)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("class-costs", r"The class with the lowest.*", "HIGHEST"),
        ("class-costs", r"Cost of each answer.*", ""),
        ("risk", r"gives (\S+) and a lower one gives (\S+)\.", r"gives \2 and a lower one gives \1."),
    ],
)
def test_an_edit_that_makes_a_card_contradict_itself_is_refused(kind, old, new):
    model = learn("risk" if kind == "risk" else "classes", *planted("risk" if kind == "risk" else "classes", 600))
    plain = re.search("The class with the highest.*|$", str(model))[0]
    model = model if kind == "risk" else model.with_costs({model.classes[0]: 3})
    with pytest.raises(InputError, match=r"disagree|whose risk the table shows"):
        from_text(re.sub(old, new.replace("HIGHEST", plain), str(model)))

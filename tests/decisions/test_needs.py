"""A requested recall, precision or share of flagged rows."""

import warnings

import numpy as np
import pytest
from card_tables import answers_for, noise

from antrules import InputError
from antrules.model.decisions.needs import Need, NeedWarning, Scored

NEEDS = [("min_recall", 0.85), ("min_precision", 0.5), ("max_flagged", 0.3)]
pytestmark = pytest.mark.filterwarnings("error", category=NeedWarning)


def surplus(name, share, flagged, is_event, weights=1.0):
    """By how much the need is more than met."""
    weights = np.broadcast_to(weights, len(flagged))
    if name == "max_flagged":
        return share - weights[flagged].sum() / weights.sum()
    among = is_event if name == "min_recall" else flagged
    return weights[flagged & is_event].sum() / (weights[among].sum() or 1) - share


@pytest.mark.parametrize(("name", "share"), NEEDS)
def test_the_cutoff_is_the_best_of_all_that_meet_the_need(name, share):
    chance = np.random.default_rng(0)
    for _ in range(20):
        risks = chance.integers(1, 10, 40) / 10
        rows = Scored(risks, chance.random(40) < risks, chance.integers(1, 4, 40) * 1.0)
        meeting = [cut for cut in (*risks, 1) if surplus(name, share, risks >= cut, *rows[1:]) >= -1e-9]
        assert Need(name, share).cutoff(rows) == (max if name == "min_recall" else min)(meeting)


@pytest.mark.parametrize(("name", "share"), NEEDS)
def test_a_learner_meets_the_need_on_unseen_rows(shape, training, unseen, name, share):
    model = shape(**{name: share}).fit(*training).model_
    rows, labels = unseen
    flagged = model.predict(rows) == "bad"
    assert surplus(name, share, flagged, (labels == "bad").to_numpy()) >= -0.03
    assert 0.1 < flagged.mean() < 0.75
    assert model.predict_proba(rows)[:, 0].mean() == pytest.approx((labels == "bad").mean(), abs=0.03)


@pytest.mark.parametrize(("name", "share"), NEEDS)
def test_a_saved_model_meets_the_need_on_the_given_rows(model, unseen, name, share):
    rows, labels = unseen
    weights = np.where(rows.arrears == "yes", 0.5, 1)
    moved = model.with_need(rows, labels, weights, **{name: share})
    flagged = moved.predict(rows) == "bad"
    assert surplus(name, share, flagged, (labels == "bad").to_numpy(), weights) >= 0
    assert 0 < flagged.mean() < 1
    assert np.allclose(moved.predict_proba(rows), model.predict_proba(rows), rtol=0, atol=2e-9)


@pytest.mark.parametrize(
    ("need", "message"),
    [
        ({"min_precision": 0.99}, r"nearest cut-off .* a precision of \d\d\.\d%"),
        ({"min_recall": 1}, "flagging everybody"),
        ({"max_flagged": 0.001}, "flagging nobody"),
    ],
)
def test_a_need_that_cannot_be_met_says_how_near_one_can_get(shape, model, unseen, need, message):
    with pytest.warns(NeedWarning, match=message):
        model.with_need(*unseen, **need)
    chance = np.random.default_rng(0)
    table = noise(chance, 400, 3) > 0.5
    with pytest.warns(NeedWarning, match=message):
        shape(**need).fit(table, answers_for("risk", chance, 2.0 * table.noise0 - 2))


@pytest.mark.parametrize(("name", "share"), [("min_recall", 1), ("min_precision", 1), ("max_flagged", 0.25)])
def test_where_classes_can_be_told_apart_every_need_gives_the_exact_answer(shape, name, share):
    table = noise(np.random.default_rng(0), 200, 3).assign(late=np.arange(200) % 5 == 0)
    assert (shape(**{name: share}).fit(table, table.late).predict(table) == table.late).all()


@pytest.mark.parametrize(("name", "share"), NEEDS)
def test_a_need_with_a_single_event(shape, training, name, share):
    table = training[0][:12]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        learner = shape(**{name: share}).fit(table, ["bad"] + ["good"] * 11)
    assert 0 < learner.predict_proba(table)[:, 0].mean() < 0.25


def test_rows_without_an_event_cannot_set_a_recall(model, unseen):
    rows, labels = unseen
    with pytest.raises(InputError, match="no row is 'bad'"):
        model.with_need(rows[labels == "good"], labels[labels == "good"], min_recall=0.9)


@pytest.mark.parametrize("need", [{}, {"recall": 0.9}, {"min_recall": 0.9, "max_flagged": 0.1}, {"min_recall": 2}])
def test_bad_needs(model, unseen, need):
    with pytest.raises(InputError, match="min_recall"):
        model.with_need(*unseen, **need)


def test_a_limit_that_fixed_rules_already_exceed_flags_no_more():
    rows = Scored(np.array([1.0, 1.0, 0.6, 0.1]), np.array([True, False, True, False]), np.ones(4))
    assert rows.rates(Need("max_flagged", 0.1).cutoff(rows)).flagged == 0.5

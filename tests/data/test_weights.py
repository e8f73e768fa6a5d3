"""What weights and repeats are worth as evidence."""

import numpy as np
import pandas as pd
import pytest

from antrules.data.dataset import make_dataset
from antrules.data.weights import as_evidence, weigh


def distinct_rows(n_rows=500):
    chance = np.random.default_rng(0)
    return pd.DataFrame(chance.random((n_rows, 4))), pd.Series(chance.integers(2, size=n_rows))


def plan_counts():
    plans = pd.DataFrame({"plan": list("abcd"), "price": [5, 10, 20, 40], "seats": [1, 2, 5, 10]})
    return pd.concat([plans] * 2), pd.Series([1] * 4 + [0] * 4), np.array([900, 900, 100, 100, 100, 100, 900, 900])


@pytest.mark.parametrize("weight", [0.001, 10, 10.5, 1e200])
def test_equal_weights_on_distinct_rows_are_no_weights(weight):
    table, labels = distinct_rows()
    assert as_evidence(make_dataset(table, labels, np.full(500, weight))).weights is None


def test_copies_share_the_weight_of_one_row():
    table, labels = distinct_rows()
    evidence = weigh(make_dataset(pd.concat([table] * 5), pd.concat([labels] * 5)))
    assert evidence.are_copies
    assert evidence.weights.sum() == pytest.approx(500)


def test_a_few_repeats_change_nothing():
    table, labels = distinct_rows()
    rows = np.r_[0:500, 0:10]
    assert as_evidence(make_dataset(table.iloc[rows], labels.iloc[rows])).weights is None


def test_a_table_of_counts_is_worth_its_expanded_table():
    table, labels, counts = plan_counts()
    rows = np.repeat(np.arange(8), counts)
    for dataset in (make_dataset(table, labels, counts), make_dataset(table.iloc[rows], labels.iloc[rows])):
        evidence = weigh(dataset)
        assert not evidence.are_copies
        assert sorted(evidence.observations) == sorted(counts)


def test_one_heavy_row_leaves_the_others_their_worth():
    table, labels = distinct_rows(2000)
    weights = np.r_[10_000, np.ones(1999)]
    found = weigh(make_dataset(table, labels, weights)).weights
    assert (found[0], found[1]) == (20, 1)


def test_a_common_row_whose_labels_differ_keeps_its_rates():
    table, labels = distinct_rows(2000)
    table.iloc[:200] = 0
    labels.iloc[:200] = (np.arange(200) < 20) * 1
    assert as_evidence(make_dataset(table, labels)).weights is None

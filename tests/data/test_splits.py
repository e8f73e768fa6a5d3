from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from antrules.data.dataset import make_dataset
from antrules.data.splits import Dealer
from antrules.data.subsets import subset


def noise(n_rows, seed=0):
    chance = np.random.default_rng(seed)
    return pd.DataFrame(chance.random((n_rows, 3))), chance.random(n_rows) < 0.2


def shared(values, fold):
    return set(values[fold.training.rows]) & set(values[fold.test.rows])


def test_each_row_is_tested_once_and_each_fold_has_its_share_of_a_class():
    table, labels = noise(200)
    folds = Dealer(make_dataset(table, labels)).deal()
    assert sorted(np.concatenate([fold.test.rows for fold in folds])) == list(range(200))
    assert np.ptp([labels[fold.test.rows].sum() for fold in folds]) <= 1


@pytest.mark.parametrize("is_coarse", [False, True])
def test_copies_stay_in_one_fold(is_coarse):
    table, labels = noise(100)
    if is_coarse:
        table = pd.DataFrame((np.arange(100)[:, None] >> np.arange(7)) & 1)
    originals = np.tile(np.arange(100), 5)
    folds = Dealer(make_dataset(table.iloc[originals], labels[originals])).deal()
    assert len(folds) == 5
    assert not any(shared(originals, fold) for fold in folds)


def test_a_resampled_table_of_few_columns_keeps_its_copies_together():
    chance = np.random.default_rng(0)
    table = chance.integers(0, 2, (200, 12))
    originals = chance.integers(0, 200, 600)
    folds = Dealer(make_dataset(table[originals], noise(200)[1][originals])).deal()
    assert not any(shared(originals, fold) for fold in folds)


def test_rows_that_repeat_as_chance_has_it_are_independent():
    table = np.random.default_rng(0).integers(0, 2, (600, 8))
    assert not Dealer(make_dataset(table, table.sum(axis=1) % 2)).has_copies


def test_groups_stay_in_one_fold_with_the_groups_that_hold_their_copies():
    table, labels = noise(100)
    originals = np.arange(120) % 100
    groups = np.arange(120) // 3
    dataset = replace(make_dataset(table.iloc[originals], labels[originals]), groups=groups)
    folds = Dealer(dataset).deal()
    assert len(folds) == 5
    assert not any(shared(groups, fold) or shared(originals, fold) for fold in folds)
    assert subset(dataset, np.array([30, 31, 90])).groups.tolist() == [0, 0, 1]


def test_customers_on_a_few_plans_are_dealt_as_usual():
    plans = np.arange(2000) % 4
    table = pd.DataFrame({"plan": plans, "price": plans * 9.5, "seats": plans**2})
    for fold in Dealer(make_dataset(table, noise(2000)[1])).deal():
        assert shared(plans, fold) == {0, 1, 2, 3}


def test_a_table_of_counts_gives_each_fold_a_share_of_each_count():
    weights = np.array([900.0, 100, 100, 900])
    folds = Dealer(make_dataset([[0], [0], [1], [1]], [0, 1, 0, 1], weights)).deal()
    assert sum(fold.test.weights for fold in folds).tolist() == weights.tolist()
    for fold in folds:
        assert (fold.training.weights + fold.test.weights).tolist() == weights.tolist()
        assert fold.test.weights / weights == pytest.approx(0.2, abs=0.12)


def test_the_weight_of_a_unique_row_is_not_shared():
    weights = np.random.default_rng(0).integers(1, 50, 200)
    folds = Dealer(make_dataset(*noise(200), weights)).deal()
    assert not any(shared(np.arange(200), fold) for fold in folds)


@pytest.mark.parametrize("n_periods", [2, 7, 300])
@pytest.mark.parametrize("groups", [None, np.arange(300) // 6])
def test_in_time_every_test_row_is_later_than_every_training_row(n_periods, groups):
    order = np.random.default_rng(0).permutation(300) % n_periods
    folds = Dealer(replace(make_dataset(*noise(300)), groups=groups), order=order).deal()
    assert len(folds) >= min(4, n_periods - 1)
    for fold in folds:
        assert order[fold.training.rows].max() < order[fold.test.rows].min()
        assert groups is None or not shared(groups, fold)


def test_amounts_and_rare_events_are_spread_evenly():
    times = np.random.default_rng(0).exponential(size=200)
    events = np.arange(200) < 10
    for fold in Dealer(make_dataset(*noise(200)), np.column_stack([times, events])).deal():
        assert events[fold.test.rows].sum() == 2
        assert 17 <= (times[fold.test.rows] > np.median(times)).sum() <= 23


def test_a_hold_out_keeps_copies_together_and_a_row_of_each_class():
    table = np.random.default_rng(0).normal(size=(41, 3)).repeat(3, axis=0)
    labels = np.append(np.arange(40) % 2, 2).repeat(3)
    training, test = Dealer(make_dataset(table, labels)).hold_out(0.75, seed=0)
    assert np.bincount(labels[training.rows]).tolist() == [15, 15, 3]
    assert set(training.rows // 3).isdisjoint(test.rows // 3)

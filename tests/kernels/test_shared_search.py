"""What the searches share: ranked columns, the screen for wide tables, and the threaded map."""

import threading

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from antrules.kernels.threads import threaded_map
from antrules.search.shared.ranked_columns import RankedColumn
from antrules.search.shared.screening import best_single_tests


def test_numbers_and_codes_are_ranked_with_blanks_last():
    numbers = RankedColumn(np.array([2.5, np.nan, -np.inf, 2.5, 7]))
    assert numbers.distinct.tolist() == [-np.inf, 2.5, 7]
    assert numbers.ranks.tolist() == [1, 3, 0, 1, 2]
    assert numbers.stable_order.tolist() == [2, 0, 3, 4, 1]
    codes = RankedColumn(np.array([2, -1, 0], np.int8), n_categories=4)
    assert codes.ranks.tolist() == [2, 4, 0]
    assert codes.order.tolist() == codes.stable_order.tolist() == [2, 0, 1]
    assert RankedColumn(np.full(2, np.nan)).ranks.tolist() == [0, 0]


def test_the_screen_agrees_with_scipy_on_the_best_test_of_each_column():
    rng = np.random.default_rng(0)
    bins = rng.integers(5, size=(30, 2000))
    labels = rng.integers(3, size=2000)
    is_ordered = np.arange(30) % 2 == 0

    def strength(column, ordered):
        cuts = [(column > 0) & (column <= top) if ordered else column == top for top in range(1, 5)]
        tables = ([np.bincount(labels[side]) for side in (rows, ~rows)] for rows in [column == 0, *cuts])
        return max(chi2_contingency(table).statistic for table in tables)

    expected = np.argsort(list(map(strength, bins, is_ordered)))[-10:]
    assert best_single_tests(bins, is_ordered, labels, np.ones(2000), 10).tolist() == sorted(expected)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_the_threaded_map_keeps_order_passes_errors_on_and_leaves_no_thread(n_threads):
    before = set(threading.enumerate())
    with threaded_map(n_threads) as each:
        assert list(each(abs, range(0, -9, -1))) == list(range(9))
    assert set(threading.enumerate()) <= before
    with pytest.raises(ZeroDivisionError), threaded_map(n_threads) as each:
        list(each(lambda number: 1 / number, [1, 0]))

"""The search's kernels against brute force."""

from itertools import product

import numpy as np
import pytest

from antrules.search.engine.scores.scanning import RAMPS, TESTS, new_scanner, scan
from antrules.search.engine.scores.selection import select
from antrules.search.engine.scores.terms import Ramp, Space, Term
from antrules.search.engine.scores.terms import Test as BinTest
from antrules.search.engine.table import COLUMN

N_LINES = 7
N_VALUES = 5
RIDGE = 0.1


def fitted(products, chosen):
    """The points of the chosen lines for each output, and what they gain."""
    pulls = products[:, -1, :-1][:, chosen]
    points = np.linalg.solve(products[:, :-1, :-1][:, chosen][:, :, chosen], pulls[:, :, None])[:, :, 0]
    return points, (points * pulls).sum() / 2


@pytest.mark.parametrize(("n_outputs", "has_signs"), [(1, False), (3, False), (1, True)])
def test_select_obeys_its_limits_and_nearly_always_finds_the_best_set(n_outputs, has_signs):
    chance = np.random.default_rng(0)
    n_best = 0
    for _ in range(20):
        features = chance.normal(size=(n_outputs, N_LINES + 1, 12))
        products = features @ features.transpose(0, 2, 1) + RIDGE * np.eye(N_LINES + 1)
        sizes = chance.integers(1, 4, N_LINES)
        prices = chance.uniform(0.02, 0.3, N_LINES)
        signs = chance.integers(-1, 2, N_LINES) * has_signs
        max_size = int(chance.integers(3, 10))
        max_lines = int(chance.integers(1, 5))
        values = {}
        for flags in product([False, True], repeat=N_LINES):
            chosen = np.array(flags)
            if sizes[chosen].sum() <= max_size and chosen.sum() <= max_lines:
                points, gain = fitted(products, chosen)
                if (points[0] * signs[chosen] >= 0).all():
                    values[flags] = gain - prices[chosen].sum()
        start = chance.random(N_LINES) < 0.4
        is_in, gains = select(products.copy(), sizes, prices, signs, (max_size, max_lines), start, np.ones(N_LINES))
        n_best += values[tuple(is_in)] >= max(values.values()) - 1e-3
        for line in np.flatnonzero(~is_in & (signs == 0)):
            added = fitted(products, is_in | (np.arange(N_LINES) == line))[1] - fitted(products, is_in)[1]
            assert gains[line] == pytest.approx(added, abs=1e-9)
    assert n_best >= 17


def small_space(chance, n_rows):
    """A number with blanks, a number without, and a category with blanks and values that have no name."""
    bins = np.array([chance.integers(lowest, N_VALUES + 1, n_rows) for lowest in (0, 1, 0)], np.uint16)
    levels = np.append(np.nan, np.sort(chance.random(N_VALUES)))
    columns = np.array([(at * len(levels), len(levels), at < 2, 0) for at in range(3)], COLUMN)
    return Space(bins, columns, [np.column_stack([levels, levels])] * 3, {at: levels[bins[at]] for at in range(2)})


def gain_of(feature, residuals, curvatures):
    """What least squares gains by the feature, over a constant alone."""
    mean = np.average(feature, weights=curvatures)
    variance = curvatures @ np.square(feature - mean)
    return (residuals @ (feature - mean)) ** 2 / variance / 2 if variance > 1e-12 else 0.0


@pytest.mark.parametrize("seed", range(8))
def test_scan_finds_each_columns_best_test_and_best_ramp(seed):
    chance = np.random.default_rng(seed)
    space = small_space(chance, 80)
    residuals = chance.normal(size=80)
    curvatures = chance.uniform(0.1, 1, 80)
    within = chance.random(80) < 0.7
    findings = scan(new_scanner(space, 1e-9), residuals, curvatures, within, np.arange(3), True)

    def gain(part):
        feature = space.feature(Term().joined(part)).astype(float)
        return gain_of(feature[within], residuals[within], curvatures[within])

    cuts = [ends for cut in range(1, N_VALUES) for ends in ((1, cut), (cut + 1, N_VALUES))]
    categories = [(own, own) for own in range(2, N_VALUES + 1)]
    ramps = [(first, last) for last in range(2, N_VALUES + 1) for first in range(1, last)]
    for column in range(3):
        searches = [(TESTS, BinTest, [(0, 0), *(cuts if column < 2 else categories)])]
        for kind, make, choices in searches + [(RAMPS, Ramp, ramps)] * (column < 2):
            found, first, last = findings[kind, column].item()
            assert found == pytest.approx(max(gain(make(column, *ends)) for ends in choices), rel=1e-4)
            assert found == pytest.approx(gain(make(column, first, last)), rel=1e-4)
    assert findings[RAMPS, 2]["gain"] == 0

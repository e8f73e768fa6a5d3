"""The one dealer of folds. A test row is never a copy of a training row, of its group, or from before it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.identity import row_keys
from antrules.data.subsets import deal_folds, numbered, subset
from antrules.data.weights import Evidence, may_be_copies, weigh

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

N_FOLDS = 5
# From this many independent rows, one held-out fifth gives accuracy to within 1.5 points.
MANY_ROWS = 20_000
# Amounts and times are spread over the folds by tenths.
_N_BANDS = 10
# In time, this share of the rows is only ever learnt from.
_EARLY_SHARE = 1 / 3
# The rows just before a test period resemble it more than a model's future will, so they are skipped.
_GAP_SHARE = 0.05
# A table this short is a summary, even if its weights are shares rather than counts.
_SUMMARY_ROWS = 50


class Part(NamedTuple):
    """Some rows, and what each weighs here. A row of a table of counts gives a share of its weight to each fold."""

    rows: Positions
    weights: Floats | None = None

    def of(self, dataset: Dataset) -> Dataset:
        return replace(subset(dataset, self.rows), weights=self.weights)


class Fold(NamedTuple):
    training: Part
    test: Part


class Dealer:
    """Deals the rows of a data set, by its `groups` and `weights`.

    Args:
        answers: For a task other than classes, numbers in one column or several: amounts, or times and events.
        order: Each row's time. Each fold is then tested on a later period than it learns from.

    Attributes:
        units: Each row's unit, numbered from 0. A unit is a group, a set of copies, or a row on its own.
        counts: For a table of counts, how many observations each row stands for. Otherwise None.
        has_copies: Whether some identical rows are kept together.
    """

    def __init__(self, dataset: Dataset, answers: NDArray[Any] | None = None, order: NDArray[Any] | None = None):
        self._weights = dataset.weights
        self._order = order
        self._strata = numbered(dataset.labels) if answers is None else _bands(answers)
        evidence = weigh(dataset, answers)
        evidence = evidence._replace(are_copies=may_be_copies(dataset, evidence))
        self._worth = evidence.weights / dataset.all_weights
        copies = _copies(dataset, evidence)
        self.has_copies = bool(copies.max() + 1 < dataset.n_rows)
        self.units = copies if dataset.groups is None else _joined(dataset.groups, copies)
        self.counts = _counts(evidence) if dataset.groups is None else None

    @property
    def is_large(self) -> bool:
        """Whether one fold alone is a good enough test. One period never is."""
        return self._order is None and bool(self.units.max() + 1 >= MANY_ROWS)

    def deal(self, n_folds: int = N_FOLDS, seed: int = 0) -> list[Fold]:
        """Fewer folds than were asked for, or none, if there are too few units or periods."""
        if self._order is not None:
            folds = self._in_time(self._order, n_folds, seed)
        elif self.counts is not None:
            folds = self._sharing_counts(self.counts, n_folds, seed)
        else:
            assigned = self._assign(n_folds, seed)
            folds = [self.fold(assigned != fold, assigned == fold) for fold in range(n_folds)]
        return [fold for fold in folds if len(fold.training.rows) and len(fold.test.rows)]

    def hold_out(self, share: float, seed: int) -> Fold:
        """That share of each class's units as the test, which may be empty. Every class keeps a unit to learn from."""
        rng = np.random.default_rng(seed)
        strata = self._unit_strata()
        is_held_out = np.zeros(len(strata), np.bool_)
        for stratum in np.unique(strata):
            units = np.flatnonzero(strata == stratum)
            is_held_out[rng.choice(units, min(round(share * len(units)), len(units) - 1), replace=False)] = True
        is_test = is_held_out[self.units]
        if self.counts is None:
            return self.fold(~is_test, is_test)
        assert self._weights is not None
        tested = is_test + rng.binomial(self.counts - 1, share)
        each = self._weights / self.counts
        return Fold(_weighing(each * (self.counts - tested)), _weighing(each * tested))

    def as_evidence(self, part: Part) -> Part:
        """The part with the weights that a search should use, as judged on the whole table."""
        return Part(part.rows, self._worth[part.rows] * (1.0 if part.weights is None else part.weights))

    def _assign(self, n_folds: int, seed: int) -> Positions:
        """Each row's fold."""
        return deal_folds(self._unit_strata(), n_folds, seed)[self.units]

    def _unit_strata(self) -> Positions:
        """A unit counts under its rarest class, so that every fold gets some of that."""
        sizes = np.bincount(self._strata)
        rarest_first = np.argsort(sizes[self._strata], kind="stable")
        return self._strata[rarest_first[np.unique(self.units[rarest_first], return_index=True)[1]]]

    def _sharing_counts(self, counts: NDArray[np.int64], n_folds: int, seed: int) -> list[Fold]:
        """Each observation falls into a fold by chance, as it would if it had a row of its own."""
        assert self._weights is not None
        dealt = np.random.default_rng(seed).multinomial(counts - 1, np.full(n_folds, 1 / n_folds))
        dealt[np.arange(len(counts)), self._assign(n_folds, seed)] += 1
        each = self._weights / counts
        return [Fold(_weighing(each * (counts - tested)), _weighing(each * tested)) for tested in dealt.T]

    def _in_time(self, order: NDArray[Any], n_folds: int, seed: int) -> list[Fold]:
        # Rows of one moment share a place, and so stay together.
        places = np.sort(order).searchsorted(order) / len(order)
        edges = np.linspace(min(_EARLY_SHARE, places.max()), 1, n_folds + 1)
        assigned = self._assign(n_folds, seed)
        folds = []
        for fold in range(n_folds):
            in_period = (edges[fold] <= places) & (places < edges[fold + 1])
            is_earlier = places <= max(0.0, places[in_period].min(initial=1.0) - _GAP_SHARE)
            is_earlier &= ~in_period
            # A unit on both sides is either tested or learnt from, as its fold says.
            is_test = in_period & (~self._shares_unit(is_earlier) | (assigned == fold))
            folds.append(self.fold(is_earlier & ~self._shares_unit(is_test), is_test))
        return folds

    def _shares_unit(self, is_chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.isin(self.units, self.units[is_chosen], kind="table")

    def fold(self, is_training: NDArray[np.bool_], is_test: NDArray[np.bool_]) -> Fold:
        return Fold(self._part(is_training), self._part(is_test))

    def _part(self, is_chosen: NDArray[np.bool_]) -> Part:
        rows = np.flatnonzero(is_chosen)
        return Part(rows, None if self._weights is None else self._weights[rows])


def end_to_end(parts: Sequence[Part]) -> tuple[Part, Positions]:
    """The parts as one, and which of them each of its rows came from."""
    rows = np.concatenate([part.rows for part in parts])
    weights = np.concatenate([np.ones(len(part.rows)) if part.weights is None else part.weights for part in parts])
    sources = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
    return Part(rows, None if (weights == 1).all() else weights), sources


def _weighing(weights: Floats) -> Part:
    rows = np.flatnonzero(weights)
    return Part(rows, weights[rows])


def _bands(answers: NDArray[Any]) -> Positions:
    bands = np.zeros(len(answers), np.intp)
    for column in answers.reshape(len(answers), -1).T[::-1]:  # events first, so that each fold gets its share
        tenths = np.sort(column).searchsorted(column) * _N_BANDS // len(column)
        is_top = column == column.max()  # a rare event would share the lowest tenth
        bands = numbered(bands * (_N_BANDS + 1) + np.where(is_top, _N_BANDS, tenths))
    return bands


def _copies(dataset: Dataset, evidence: Evidence) -> Positions:
    """A number for each row, which its copies share."""
    if len(evidence.examples) == dataset.n_rows:
        return np.arange(dataset.n_rows)
    if evidence.are_copies:
        return numbered(row_keys(dataset))
    # Rows may coincide by chance and the whole table be repeated too. A cell's rows then take turns.
    by_cell = np.argsort(evidence.cells, kind="stable")
    cells = evidence.cells[by_cell]
    turns = np.empty(dataset.n_rows, np.intp)
    turns[by_cell] = np.arange(dataset.n_rows) - cells.searchsorted(cells)
    n_observations = np.clip(evidence.observations.round(), 1, dataset.n_rows).astype(np.intp)
    return numbered(evidence.cells * dataset.n_rows + turns % n_observations[evidence.cells])


def _joined(groups: NDArray[Any], copies: Positions) -> Positions:
    """Groups that share a copy are one unit."""
    if copies.max() + 1 == len(copies):
        return numbered(groups)
    from scipy.sparse import coo_array, csgraph  # slow to load, and seldom needed

    n_groups = groups.max() + 1
    size = n_groups + copies.max() + 1
    links = coo_array((np.ones(len(groups), bool), (groups, n_groups + copies)), shape=(size, size))
    return numbered(csgraph.connected_components(links, directed=False)[1][groups])


def _counts(evidence: Evidence) -> NDArray[np.int64] | None:
    weights = evidence.weights
    if evidence.are_copies or not 1.5 < weights.max() < 2**53:
        return None
    is_whole = np.abs(weights - weights.round()).max() < 1e-6
    if is_whole or (len(weights) <= _SUMMARY_ROWS and weights.min() >= 1):
        return np.maximum(1, weights.round()).astype(np.int64)
    return None

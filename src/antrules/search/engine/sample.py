"""The rows to search: in an order that ignores the table's own, with copies merged, and few enough to be quick."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.data.weights import Evidence, weigh
from antrules.kernels.arrays import Flags, Floats, Ints

N_STRATA = 8
# On generated tables, a larger sample than this finds the same rules.
_MOST_ROWS = 50_000
_MOST_CELLS = 10_000_000
_FEWEST_ROWS = 4_000


class Sample(NamedTuple):
    """Weights are scaled so that they sum to the effective number of rows, (Σw)² / Σw²."""

    rows: Ints  # positions in the data set; a row of a table of counts comes several times
    labels: Ints
    weights: Floats
    groups: Ints  # numbered from 0
    row_weight: float  # one effective row, in the units of the user's weights
    n_cases: float  # the rows that the whole data set stands for

    def memberships(self, n_classes: int) -> Floats:
        """For each class and row: the row's weight if it has that class, else 0."""
        table = np.zeros((n_classes, len(self.labels)))
        table[self.labels, np.arange(len(self.labels))] = self.weights
        return table


def sample_limit(dataset: Dataset) -> int:
    return max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_CELLS // max(1, len(dataset.schema.columns))))


def stratified(inputs: Dataset, answers: Floats) -> Dataset:
    """Rows whose answer is a number, labelled by its band, so that sampling and binning can follow it."""
    edges = np.quantile(np.unique(answers), np.linspace(0, 1, N_STRATA + 1)[1:-1])
    target = Target(inputs.target.name, tuple(range(N_STRATA)))
    return replace(inputs, target=target, labels=np.searchsorted(edges, answers))


def draw_sample(
    dataset: Dataset, class_weights: Floats, limit: int, few: int = 0, answers: Floats | Ints | None = None
) -> Sample:
    """At most about `limit` rows, or fewer than `few` where the groups are worth no more than half that many."""
    evidence = weigh(dataset, answers)
    groups = dataset.groups
    rows, weights = _observations(evidence, limit) if groups is None else _rows_by_key(evidence)
    row_weight = float(np.median(dataset.all_weights / evidence.weights)) * np.square(weights).sum() / weights.sum()
    weights = weights * class_weights[dataset.labels[rows]]
    redundancy = 1.0
    if groups is not None:
        design_effects = _design_effects(dataset.labels, groups)[groups[rows]]
        weights /= design_effects
        redundancy = float(np.average(design_effects, weights=weights))
    n_effective = _effective_rows(weights) / redundancy
    if groups is not None and n_effective < few / 2:
        limit = int(0.9 * few)
    if len(rows) > limit:
        rows, weights = _thinned(rows, weights, dataset.labels[rows], None if groups is None else groups[rows], limit)
    weights *= min(n_effective, _effective_rows(weights)) / weights.sum()
    numbers = np.arange(len(rows)) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    n_cases = max(dataset.n_rows, float(evidence.observations.sum()))
    return Sample(rows, dataset.labels[rows], weights, numbers, float(row_weight), n_cases)


def _observations(evidence: Evidence, limit: int) -> tuple[Ints, Floats]:
    """A row for each independent observation, so that a table of counts is searched as its expanded table is."""
    totals = np.asarray(np.bincount(evidence.cells, evidence.weights), float)
    if evidence.observations.max() <= 1:
        return evidence.examples, totals
    # Huge counts are scaled down, but never to nothing.
    scale = min(1.0, 20 * limit / evidence.observations.sum())
    repeats = np.maximum(1, np.rint(evidence.observations * scale)).astype(np.intp)
    cells = np.repeat(np.arange(len(totals)), repeats)
    cells = cells[_shuffled(len(cells))]
    return evidence.examples[cells], (totals / repeats)[cells]


def _rows_by_key(evidence: Evidence) -> tuple[Ints, Floats]:
    rows = np.lexsort((evidence.weights, evidence.cells))
    if len(evidence.examples) < len(rows):
        rows = rows[_shuffled(len(rows))]
    return rows, evidence.weights[rows]


def _shuffled(n_rows: int) -> Ints:
    """Identical rows would sit side by side, and the search samples neighbouring rows."""
    return np.random.default_rng(0).permutation(n_rows)


def _effective_rows(weights: Floats) -> float:
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _design_effects(labels: Ints, groups: Ints) -> Floats:
    """How many of each group's rows count as one: all where groups share their labels, and 1 where they do not."""
    sizes = np.bincount(groups).astype(np.float64)
    cells = np.unique(groups * (labels.max() + 1) + labels, return_counts=True)[1]
    agreeing = (cells * (cells - 1.0)).sum() / max(1.0, (sizes * (sizes - 1)).sum())
    by_chance = np.square(np.bincount(labels) / len(labels)).sum()
    return 1 + (sizes - 1) * np.clip((agreeing - by_chance) / max(1 - by_chance, 1e-12), 0, 1)


def _thinned(rows: Ints, weights: Floats, labels: Ints, groups: Ints | None, limit: int) -> tuple[Ints, Floats]:
    """About `limit` rows. Heavy rows and rare classes are kept more often, and weigh less to make up for it."""
    totals = np.bincount(labels, weights)
    importance = weights / np.sqrt(totals[labels])
    chances = np.minimum(1.0, importance * (limit / importance.sum()))
    kept = np.random.default_rng(0).random(len(rows)) < chances if groups is None else _fair_draw(chances, groups)
    return rows[kept], weights[kept] / chances[kept]


def _fair_draw(chances: Floats, groups: Ints) -> Flags:
    """Each group keeps its share to within a row. Left to luck, some would count double and some not at all."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    order = np.argsort(firsts[numbers], kind="stable")
    kept = np.empty(len(groups), bool)
    kept[order] = np.diff(np.floor(np.cumsum(chances[order]) + 0.5), prepend=0) > 0
    return kept

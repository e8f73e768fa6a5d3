"""Grows Prism's rules on the rows that are not yet covered. Each kernel call adds one test, so Ctrl-C is prompt."""

from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Indices
from antrules.kernels.bitsets import word_count
from antrules.model.conditions import Condition, Conjunction, Operator
from antrules.search.prism.terms import (
    ABOVE,
    AT_MOST,
    EQUALS,
    KNOWN,
    NONE,
    Scratch,
    Table,
    Term,
    add_rows,
    best_term,
    keep_between,
)
from antrules.search.shared.cut_values import cut_value
from antrules.search.shared.ranked_columns import is_ordered, ranked_columns
from antrules.search.shared.sorted_rows import as_weight, sort_rows

_NOT_COUNTED = np.empty(0)


class Grown(NamedTuple):
    """A rule that covers `rows`. They weigh `total`, of which `positive` is of the class it was grown for."""

    terms: list[Term]
    rows: Indices
    positive: float
    total: float


class Grower:
    """Rows are sorted by class, and every list of rows rises, so a class is a slice of any list."""

    def __init__(self, dataset: Dataset, min_cases: float) -> None:
        rows, order = sort_rows(dataset)
        self._columns = dataset.schema.columns
        self._labels = rows.labels
        self._class_starts = rows.class_starts.astype(np.uint32)
        self._least = float(as_weight(rows, min_cases)) if min_cases > 1 else 1.0
        ranks = np.empty((len(self._columns), dataset.n_rows), np.uint32)
        self._distinct = []
        for position, ranked in enumerate(ranked_columns(dataset, order)):
            ranks[position] = ranked.ranks
            self._distinct.append(ranked.distinct)
        sizes = np.array([len(distinct) + 1 for distinct in self._distinct])
        ordered = np.array([is_ordered(column) for column in self._columns])
        weights = rows.weights.astype(np.float64) if len(rows.weights) else np.ones(dataset.n_rows)
        self._table = Table(ranks, np.append(0, sizes.cumsum()), ordered, weights)
        widest = int(sizes.max())
        marks = np.zeros(word_count(widest), np.uint64)
        self._scratch = Scratch(np.zeros(widest), np.zeros(widest), marks, np.zeros(widest, np.uint32))
        self.restart()

    def restart(self) -> None:
        self._remaining = np.arange(len(self._labels), dtype=np.uint32)
        self._totals = np.zeros(self._table.starts[-1])
        self.class_totals = np.zeros(len(self._class_starts) - 1)
        self._count(self._remaining, 1.0)

    def remove(self, rows: Indices) -> None:
        self._remaining = np.delete(self._remaining, self._remaining.searchsorted(rows))
        self._count(rows, -1.0)

    def grow(self, label: int) -> Grown:
        """Add the most precise test until the rule is pure, or no test is left."""
        rule = Grown([], self._remaining, self.class_totals[label], self.class_totals.sum())
        bounds = self._class_starts[label : label + 2]
        while rule.positive < rule.total:
            first, last = rule.rows.searchsorted(bounds)
            totals = _NOT_COUNTED if rule.terms else self._totals
            term = Term(*best_term(self._table, rule.rows, rule.rows[first:last], totals, self._least, self._scratch))
            if term.test == NONE:
                break
            rule = Grown([*rule.terms, term], self._passing(term, rule.rows), term.positive, term.total)
        return rule

    def conditions(self, rule: Grown) -> Conjunction:
        """Only the last bound on each side of a column matters. The two sides stand together, the lower first."""
        by_column: dict[int, dict[int, Term]] = {}
        for term in rule.terms:
            by_column.setdefault(term.column, {})[term.test] = term
        return tuple(
            self._condition(terms[test])
            for terms in by_column.values()
            for test in [test for test in (ABOVE, AT_MOST, EQUALS) if test in terms] or [KNOWN]
        )

    def _condition(self, term: Term) -> Condition:
        column = self._columns[term.column]
        distinct = self._distinct[term.column]
        if term.test == KNOWN:
            return Condition(column.name, Operator.IS_KNOWN)
        if term.rank == len(distinct):
            return Condition(column.name, Operator.IS_MISSING)
        if term.test == EQUALS:
            return Condition(column.name, Operator.EQUALS, column.categories[int(distinct[term.rank])])
        cut = cut_value(column, float(distinct[term.rank]), float(distinct[term.next_rank]))
        return Condition(column.name, Operator.ABOVE if term.test == ABOVE else Operator.AT_MOST, cut)

    def _passing(self, term: Term, rows: Indices) -> Indices:
        low = 0 if term.test == AT_MOST else term.next_rank
        high = len(self._distinct[term.column]) - 1 if term.test in (ABOVE, KNOWN) else term.rank
        out = np.empty_like(rows)
        return out[: keep_between(self._table.ranks[term.column], low, high, rows, out)]

    def _count(self, rows: Indices, sign: float) -> None:
        add_rows(self._table, rows, sign, self._totals)
        self.class_totals += sign * np.bincount(self._labels[rows], self._table.weights[rows], len(self.class_totals))

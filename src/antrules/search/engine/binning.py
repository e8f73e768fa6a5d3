"""Columns as bins: quantiles and Fayyad-Irani cuts for numbers, and one bin for each category worth naming."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from antrules.data.dataset import Dataset
from antrules.data.schema import Column, Kind
from antrules.kernels.arrays import Flags, Floats, Ints, Records
from antrules.kernels.compiler import kernel, routine
from antrules.kernels.entropy import xlogx_table
from antrules.kernels.references import by_reference
from antrules.model.conditions import Condition, Conjunction, Operator
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import COLUMN, MISSING_BIN, OTHER_BIN, Bins
from antrules.search.shared.cut_values import cut_value
from antrules.search.shared.entropy_cuts import Splitter, discretise, merge_cells, new_splitter, ranks_around
from antrules.search.shared.ranked_columns import RankedColumn

N_QUANTILES = 32
_SHARP_CHANGE = 7.0  # nats; chance gains so much in fewer than one part in a thousand
_MAX_ENTROPY_CUTS = 24
_MAX_LEVELS = 1022


class Binned(NamedTuple):
    """For an ordered column, `spans` holds each bin's lowest and highest value; otherwise, each bin's code twice."""

    column: Column
    is_ordered: bool
    spans: Floats

    @property
    def is_coarse(self) -> bool:
        return bool((self.spans[1:, 0] < self.spans[1:, 1]).any())

    @property
    def is_whole(self) -> bool:
        return bool((self.spans[1:] == np.floor(self.spans[1:])).all())

    def coarsened(self, counts: Floats, n_parts: int) -> tuple["Binned", Bins]:
        """The column cut into about so many parts, and each bin's new number. `counts` has each bin's rows by class."""
        numbers = np.arange(len(self.spans), dtype=np.uint16)
        if not self.is_ordered or len(self.spans) <= n_parts + 2:
            return self, numbers
        known = counts[1:].sum(axis=1)
        shares = (known.cumsum() - known / 2) / known.sum()
        # The parts narrow towards both ends, where the extreme risks lie.
        parts = np.floor(n_parts * (np.arcsin(2 * shares - 1) / np.pi + 0.5))
        is_first = np.append(True, np.diff(parts) > 0)
        is_first[_sharp_changes(counts[1:], np.flatnonzero(is_first))] = True
        numbers[1:] = is_first.cumsum()
        edges = np.column_stack([self.spans[1:, 0][is_first], self.spans[1:, 1][np.append(is_first[1:], True)]])
        return self._replace(spans=np.vstack([self.spans[:1], edges])), numbers

    def conditions(self, is_accepted: Flags) -> Conjunction:
        """The test that accepts these bins."""
        column = self.column
        accepted = np.flatnonzero(is_accepted).tolist()
        if is_accepted[MISSING_BIN] or len(accepted) == len(self.spans) - 1:
            return (Condition(column.name, Operator.IS_MISSING if is_accepted[MISSING_BIN] else Operator.IS_KNOWN),)
        if column.kind is Kind.BOOLEAN:
            return (Condition(column.name, Operator.EQUALS, column.categories[int(self.spans[accepted[0], 0])]),)
        if not self.is_ordered:
            return (self._naming(is_accepted),)
        edges = ((Operator.ABOVE, accepted[0]), (Operator.AT_MOST, accepted[-1] + 1))
        return tuple(self._bound(operator, above) for operator, above in edges if 1 < above < len(self.spans))

    def _bound(self, operator: Operator, above: int) -> Condition:
        cut = cut_value(self.column, self.spans[above - 1, 1].item(), self.spans[above, 0].item())
        return Condition(self.column.name, operator, cut)

    def _naming(self, is_accepted: Flags) -> Condition:
        """`= yes` rather than `!= no`, where the two are as short and hold on the same training rows."""
        is_named = is_accepted[OTHER_BIN + 1 :]
        is_complete = len(is_named) == len(self.column.categories)
        is_negated = is_accepted[OTHER_BIN] and not (is_complete and 0 < 2 * is_named.sum() <= len(is_named))
        codes = self.spans[OTHER_BIN + 1 :, 0][is_named != is_negated]
        names = tuple(self.column.categories[int(code)] for code in codes)
        if len(names) == 1:
            return Condition(self.column.name, Operator.DIFFERS if is_negated else Operator.EQUALS, names[0])
        return Condition(self.column.name, Operator.NOT_IN if is_negated else Operator.IN, names)

    def around(self, cut: float) -> tuple[float, float]:
        """The lowest and highest values of the two bins beside a cut."""
        above = int(np.searchsorted(self.spans[1:, 0], cut, side="right")) + 1
        return self.spans[above - 1, 0], self.spans[above, 1]


def bin_columns(dataset: Dataset, sample: Sample, entropy_cuts: bool = True) -> tuple[list[Binned], Bins]:
    """The columns that vary, and the bin of every sampled row in each."""
    n_rows = len(sample.rows)
    binned: list[Binned] = []
    bins = np.empty((len(dataset.schema.columns), n_rows), np.uint16)
    evidence = max(sample.weights.sum(), sample.groups.max() + 1) / n_rows  # what a row in a group is worth
    splitter = new_splitter(n_rows, dataset.n_classes, xlogx_table(n_rows), min(1.0, float(evidence)))
    for column in dataset.schema.columns:
        values = dataset.values[column.name].take(sample.rows)
        out = bins[len(binned)]
        is_ordered = column.kind is not Kind.CATEGORY
        if is_ordered:
            ranked = RankedColumn(values)
            spans = np.empty((N_QUANTILES + _MAX_ENTROPY_CUTS + 2, 2))
            max_cuts = _MAX_ENTROPY_CUTS * entropy_cuts
            spans = spans[
                : _bin_numbers(ranked.numbers, ranked.known_order, sample.labels, splitter, max_cuts, out, spans)
            ]
        else:
            spans = _bin_categories(values, len(column.categories), out)
        if out.min() != out.max():
            binned.append(Binned(column, is_ordered, spans))
    return binned, np.ascontiguousarray(bins[: len(binned)].T)


def describe(binned: Sequence[Binned], directions: Mapping[str, int]) -> Records:
    """The columns as the kernels see them."""
    starts = accumulate((len(each.spans) for each in binned), initial=0)
    described = zip(starts, binned, strict=False)
    return np.array(
        [(start, len(each.spans), each.is_ordered, directions.get(each.column.name, 0)) for start, each in described],
        COLUMN,
    )


def _bin_categories(codes: Ints, n_categories: int, out: Bins) -> Floats:
    """A category seen once, like an identifier, could only be memorised, so no rule may name it."""
    positions = codes.astype(np.intp) + 1
    counts = np.bincount(positions, minlength=n_categories + 1)[1:]
    named = np.flatnonzero(counts > 1)
    if len(named) > _MAX_LEVELS:
        named = np.sort(np.argsort(-counts, kind="stable")[:_MAX_LEVELS])
    bin_of = np.full(n_categories + 1, OTHER_BIN, np.uint16)
    bin_of[0] = MISSING_BIN
    bin_of[named + 1] = np.arange(OTHER_BIN + 1, OTHER_BIN + 1 + len(named))
    bin_of.take(positions, out=out, mode="clip")
    return np.concatenate(([np.nan, np.nan], named)).repeat(2).reshape(-1, 2)


@kernel
def _bin_numbers(
    values: Floats, order: Ints, labels: Ints, splitter: Splitter, max_cuts: int, out: Bins, spans: Floats
) -> int:
    """`order` lists the rows with a known value, lowest first. Returns the number of bins."""
    n_ranks = 0
    for row in range(len(out)):
        out[row] = MISSING_BIN
    for position in range(len(order)):
        n_ranks += position == 0 or values[order[position]] != values[order[position - 1]]
        splitter.ranks[position + 1] = n_ranks - 1
        splitter.labels[position + 1] = labels[order[position]]
        splitter.weights[position + 1] = 1
    starts_bin = splitter.weights  # reused, by rank, once the cuts are known
    _mark_entropy_cuts(by_reference(splitter), len(order), n_ranks, max_cuts)
    n_bins = 1
    quantile = -1
    for position in range(len(order)):
        row = order[position]
        rank = splitter.ranks[position + 1]
        if rank != splitter.ranks[position] and (starts_bin[rank] or position * N_QUANTILES // len(order) > quantile):
            spans[n_bins, 0] = values[row]
            quantile = position * N_QUANTILES // len(order)
            n_bins += 1
        out[row] = n_bins - 1
        spans[n_bins - 1, 1] = values[row]
    return n_bins


@routine
def _mark_entropy_cuts(splitter: Splitter, n_known: int, n_ranks: int, max_cuts: int) -> None:
    """Leave 1 in `weights` for each rank that must start a bin: every rank, if there are few."""
    n_runs = merge_cells(splitter, n_known)
    for rank in range(n_ranks):
        splitter.weights[rank] = n_ranks <= N_QUANTILES + _MAX_ENTROPY_CUTS
    if n_ranks > N_QUANTILES + _MAX_ENTROPY_CUTS:
        for interval in range(discretise(splitter, n_runs, 1, 0, max_cuts)):
            if splitter.intervals[interval, 0] > 0:
                splitter.weights[ranks_around(splitter, splitter.intervals[interval, 0])[1]] = 1


def _sharp_changes(counts: Floats, starts: Ints) -> list[int]:
    """The bins within these parts at which the classes change so sharply that a cut must stay possible."""

    def surprise(rows: Floats) -> Floats:
        return -xlogy(rows, rows / np.maximum(rows.sum(axis=-1, keepdims=True), 1e-300)).sum(axis=-1)

    found = []
    for start, part in zip(starts.tolist(), np.split(counts, starts[1:]), strict=True):
        below = part.cumsum(axis=0)
        losses = surprise(below) + surprise(below[-1] - below)
        if losses[-1] - losses.min() > _SHARP_CHANGE:
            found.append(start + int(losses.argmin()) + 1)
    return found

"""How often a pattern would occur if its labels had nothing to do with each other.

It is counted in scrambled copies of the data. In each, every label's days are dealt out anew, which keeps its daily
routine. In every second copy each day's intervals are also moved, together, to a random time. Either kind alone
misleads: the first gives no credit to a pair that always runs at seven, and the second credits all that is done by day.
"""

from collections import Counter
from collections.abc import Collection
from math import ceil
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from antrules.kernels.arrays import Flags, Ints
from antrules.patterns.intervals.database import IntervalDatabase, merge
from antrules.patterns.intervals.growth import finished_patterns, sorted_endpoints
from antrules.patterns.intervals.notation import Steps
from antrules.patterns.intervals.search import Endpoints

# With this many, a chance has a standard error of at most 0.035.
_LEAST_SEQUENCES = 200


class Chance:
    """The data beside its scrambled copies, under the limits that `endpoints` carries."""

    def __init__(self, data: IntervalDatabase, endpoints: Endpoints) -> None:
        n_copies = 2 * ceil(_LEAST_SEQUENCES / (2 * len(data)))
        self._n_sequences = n_copies * len(data)
        self._endpoints = endpoints
        scrambled = _scrambled(data, np.unique(endpoints.steps >> 2), n_copies)
        self._copies = sorted_endpoints(scrambled, self._n_sequences, endpoints.near, endpoints.max_span)

    def probabilities(self, patterns: Collection[Steps]) -> dict[Steps, float]:
        """The share of scrambled sequences that hold each pattern."""
        max_steps = max(map(len, patterns))
        prefixes = {size: _prefix_keys(patterns, size) for size in range(1, max_steps + 1)}

        def is_wanted(paths: Ints) -> Flags:
            known = prefixes[paths.shape[1]]
            keys = _keys(paths)
            return known[np.searchsorted(known, keys) % len(known)] == keys

        shares = dict.fromkeys(patterns, 0.0)
        for paths, supports in finished_patterns(self._copies, 1, max_steps // 2, is_wanted):
            shares.update(zip(map(tuple, paths.tolist()), (supports / self._n_sequences).tolist(), strict=True))
        return shares

    def togetherness(self) -> Counter[tuple[int, int]]:
        """For two labels, how far the share of their time that they spend together exceeds chance."""
        excess = _shared_time(self._endpoints)
        excess.subtract(_shared_time(self._copies))
        return excess


def _shared_time(data: Endpoints) -> Counter[Any]:
    """For two labels, the time when both are on over the time when either is."""
    by_label = np.argsort(data.steps >> 2, kind="stable")  # a label's starts and ends alternate
    starts = by_label[::2]
    n_covered = by_label[1::2] - starts
    # A gap lies between one endpoint and the next, and an interval covers those from its start up to its end.
    gaps = np.arange(n_covered.sum()) + np.repeat(starts - n_covered.cumsum() + n_covered, n_covered)
    labels = np.repeat(data.steps[starts] >> 2, n_covered)
    is_on = csr_array((np.ones(len(gaps)), (labels, gaps)))
    time_on = csr_array((np.diff(data.times)[gaps], (labels, gaps)))
    both = (time_on @ is_on.T).tocoo()
    alone = both.diagonal()
    shares = both.data / (alone[both.row] + alone[both.col] - both.data)
    pairs = zip(both.row.tolist(), both.col.tolist(), strict=True)
    return Counter(dict(zip(pairs, shares.tolist(), strict=True)))


def _scrambled(data: IntervalDatabase, labels: Ints, n_copies: int) -> pd.DataFrame:
    table = _from_their_starts(data)
    is_whole = (table[["start", "end"]] % 1 == 0).all(axis=None)
    in_order = np.arange(n_copies * len(data)).reshape(n_copies, len(data))
    is_moved = np.arange(n_copies)[:, None] % 2
    parts = []
    for label, own in table[table["label"].isin(labels)].groupby("label"):
        random = np.random.default_rng(cast(int, label))  # so that a chance does not depend on what else is mined
        sequences = own["sequence"].to_numpy()
        starts, ends, lengths = own[["start", "end", "length"]].to_numpy(float).T
        owners = random.permuted(in_order, axis=1)[:, sequences]
        shifts = is_moved * random.random(in_order.shape)[:, sequences] * lengths
        if is_whole:  # so that endpoints can still coincide
            shifts = np.floor(shifts)
        shifts -= lengths * (starts + shifts >= lengths)
        moved = {"sequence": owners.ravel(), "start": (starts + shifts).ravel(), "end": (ends + shifts).ravel()}
        parts.append(pd.DataFrame(moved).assign(label=label, offset=0))
    copies = merge(pd.concat(parts))
    return copies[copies["end"] > copies["start"]]  # rounding can swallow the briefest


def _from_their_starts(data: IntervalDatabase) -> pd.DataFrame:
    """The intervals with times counted from their sequence's start, and with that sequence's `length`."""
    table = data.intervals
    if data.period is not None:
        return table.assign(length=data.period)
    by_sequence = table.groupby("sequence")
    first = by_sequence["start"].transform("min")
    last = by_sequence["end"].transform("max")
    return table.assign(start=table["start"] - first, end=table["end"] - first, length=last - first)


def _prefix_keys(patterns: Collection[Steps], size: int) -> Any:
    return np.sort(_keys(np.array(list({steps[:size] for steps in patterns if len(steps) >= size}))))


def _keys(paths: Ints) -> Any:
    """Each row as one value, which can be sorted and searched for."""
    rows = np.ascontiguousarray(paths, np.int32)
    return rows.view(f"S{rows.itemsize * rows.shape[1]}").ravel()

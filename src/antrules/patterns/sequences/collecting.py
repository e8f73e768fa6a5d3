"""Turns the nodes that the search writes into patterns, and stops an explosion."""

import threading
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.kernels.arrays import Ints
from antrules.patterns.sequences.database import Pattern
from antrules.patterns.sequences.search import DEPTH, STEP, SUPPORT
from antrules.patterns.settings import too_many_patterns

# Very long patterns fill memory before their number is alarming.
_ITEMS_PER_PATTERN = 40
# Tuples are built while other threads search, until so many are held that they might be built in vain.
_EAGER_ITEMS = 20_000_000


class Piece(NamedTuple):
    lengths: NDArray[Any]
    supports: Ints
    patterns: NDArray[Any]


class Collector:
    def __init__(self, labels: Sequence[Hashable], max_patterns: int, advice: str, eager: bool) -> None:
        self.itemsets = [((label,),) for label in labels]
        self.max_patterns = max_patterns
        self.advice = advice
        self.eager = eager
        self.n_patterns = self.n_items = 0
        self.lock = threading.Lock()

    def collect(self, nodes: Ints) -> Piece | Ints:
        lengths = nodes[:, DEPTH][nodes[:, SUPPORT] > 0]
        with self.lock:
            self.n_patterns += len(lengths)
            self.n_items += int(lengths.sum())
        if self.n_patterns > self.max_patterns or self.n_items > _ITEMS_PER_PATTERN * max(self.max_patterns, 10**6):
            raise too_many_patterns(self.max_patterns, self.advice)
        return self.build(nodes) if self.eager and self.n_items < _EAGER_ITEMS else nodes.copy()

    def build(self, nodes: Ints) -> Piece:
        depths = nodes[:, DEPTH]
        supports = nodes[:, SUPPORT]
        itemsets = self.itemsets
        n_items = len(self.itemsets)
        path: list[Pattern] = [()] * (depths.max(initial=0) + 1)
        patterns = []
        for depth, step in zip(depths.tolist(), nodes[:, STEP].tolist(), strict=True):
            parent = path[depth - 1]
            if step < n_items:
                path[depth] = pattern = parent + itemsets[step]
            else:
                path[depth] = pattern = (*parent[:-1], parent[-1] + itemsets[step - n_items][0])
            patterns.append(pattern)
        wanted = supports > 0
        lengths = depths[wanted].astype(np.min_scalar_type(len(path)))  # narrow integers sort by radix
        return Piece(lengths, supports[wanted], np.fromiter(patterns, object, len(patterns))[wanted])

    def frame(self, found: Sequence[Piece | Ints]) -> pd.DataFrame:
        """Shortest first, and otherwise in the order found."""
        pieces = [piece if isinstance(piece, Piece) else self.build(piece) for piece in found]
        if not pieces:
            return no_patterns()
        lengths, supports, patterns = (np.concatenate(column) for column in zip(*pieces, strict=True))
        order = np.argsort(lengths, kind="stable")
        return _frame(patterns[order], lengths[order].astype(np.int64), supports[order])


def no_patterns() -> pd.DataFrame:
    return _frame(np.empty(0, object), np.empty(0, np.int64), np.empty(0, np.int64))


def _frame(patterns: NDArray[Any], lengths: Ints, supports: Ints) -> pd.DataFrame:
    column = pd.Series(patterns, dtype=object, copy=False)
    return pd.DataFrame({"pattern": column, "length": lengths, "support": supports}, copy=False)

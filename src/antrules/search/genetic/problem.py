"""A table and its terminals as the arrays that the kernels read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.identity import row_keys
from antrules.kernels.arrays import Floats, Ints
from antrules.kernels.bitsets import pack, word_count
from antrules.model.predicates.evaluation import Evaluator
from antrules.model.predicates.expressions import Call, Name, Predicate, node_count
from antrules.search.genetic.settings import EvolutionSettings, FunctionSet
from antrules.search.genetic.terminals import Terminals
from antrules.search.genetic.trees import FUNCTION_OPS, RELATIONS, Features, Flags, Grammar, Problem, Rows
from antrules.search.shared.ranked_columns import RankedColumn

# Ready-made sets of low rows for each feature, from the nearest of which a cut starts.
_MARKS = 32


class Encoding:
    """The `problem`, and what its features and flags stand for. Those that never vary are left out."""

    def __init__(
        self,
        dataset: Dataset,
        evaluator: Evaluator,
        terminals: Terminals,
        functions: FunctionSet,
        settings: EvolutionSettings,
        class_weights: tuple[float, ...] | None,
    ) -> None:
        self.evaluator = evaluator
        self.functions = functions
        self._order = _row_order(dataset)
        numbers = [number for number in terminals.numbers if _varies(self.values(number))]
        self.features = [*numbers, *(level for level in terminals.levels if _varies(self.values(level)))]
        self.flags: list[Predicate] = []
        self.problem = Problem(
            self._pack_features(len(numbers)),
            self._pack_flags(terminals.families),
            _rows(dataset, self._order, class_weights),
            _grammar(functions, settings),
        )

    def values(self, feature: Name | Call) -> Floats:
        """A feature as numbers, in the table's own row order."""
        if isinstance(feature, Name):
            return RankedColumn(self.evaluator.values[feature.column]).numbers
        return self.evaluator.value(feature)

    def _pack_features(self, n_numbers: int) -> Features:
        n_rows = len(self._order)
        count = len(self.features)
        step = max(16, -(-n_rows // _MARKS))
        values = np.empty((count, n_rows))
        order = np.empty((count, n_rows), np.uint32)
        marks = np.empty((count, n_rows // step + 1, word_count(n_rows)), np.uint64)
        bands = np.empty(n_rows, np.uint8)
        limits = np.arange(marks.shape[1], dtype=np.uint8)[:, None]
        bands_by_rank = np.arange(n_rows) // step
        for at, feature in enumerate(self.features):
            values[at] = self.values(feature)[self._order]
            order[at] = RankedColumn(values[at]).order
            bands[order[at]] = bands_by_rank
            marks[at] = pack(bands < limits)
        known = ~np.isnan(values)
        return Features(
            values, order, known.sum(axis=1), pack(known), marks, step, self._sizes(self.features), n_numbers
        )

    def _pack_flags(self, families: list[list[Predicate]]) -> Flags:
        sides = []
        starts = [0]
        for family in families:
            seen = set()
            for test in family:
                truth = self.evaluator.value(test)[self._order]
                true = pack(truth > 0)
                false = pack(truth < 0)
                if true.any() and not (truth > 0).all() and (key := true.tobytes() + false.tobytes()) not in seen:
                    seen.add(key)
                    sides.append((true, false))
                    self.flags.append(test)
            if seen:
                starts.append(len(sides))
        both = np.array(sides, dtype=np.uint64).reshape(len(sides), 2, word_count(len(self._order)))
        members = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        return Flags(both[:, 0].copy(), both[:, 1].copy(), self._sizes(self.flags), members, np.array(starts))

    def _sizes(self, leaves: list[Any]) -> Ints:
        return np.array([node_count(leaf, self.evaluator.schema) for leaf in leaves], dtype=np.int64)


def _varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _row_order(dataset: Dataset) -> NDArray[np.intp]:
    """By class, then by a hash of the cells: shuffling the rows, or repeating one for its weight, changes no draw."""
    return np.lexsort((row_keys(dataset), dataset.labels))


def _rows(dataset: Dataset, order: NDArray[np.intp], class_weights: tuple[float, ...] | None) -> Rows:
    starts = np.searchsorted(dataset.labels[order], np.arange(dataset.n_classes + 1))
    weights = np.empty(0) if dataset.weights is None else dataset.weights[order]
    running = np.append(0.0, np.cumsum(weights if len(weights) else np.ones(dataset.n_rows)))
    factors = np.array(class_weights or np.ones(dataset.n_classes))
    return Rows(starts, weights, running, factors, dataset.class_totals() * factors)


def _grammar(functions: FunctionSet, settings: EvolutionSettings) -> Grammar:
    def ops(*names: str) -> Ints:
        return np.array([FUNCTION_OPS[name] for name in names if name in functions.names], dtype=np.int64)

    relations = np.flatnonzero([name in functions.names for name in RELATIONS])
    limits = int(settings.max_nodes), int(settings.max_depth)
    negation = "not" in functions.names
    times_accuracy = settings.quality == "acc_sens_spec"
    return Grammar(ops("and", "or"), relations, ops("+", "-", "*", "/"), negation, *limits, times_accuracy)

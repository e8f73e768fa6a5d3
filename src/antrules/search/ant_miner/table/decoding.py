"""From ranges of ranks to conditions, and back."""

from collections.abc import Iterator, Sequence

import numpy as np

from antrules.data.schema import Column, Kind
from antrules.kernels.arrays import Floats, Records
from antrules.model.conditions import Condition, Conjunction, Operator
from antrules.search.ant_miner.graphs.terms import TERM
from antrules.search.ant_miner.table.ranks import Ranks
from antrules.search.shared.cut_values import cut_value


def conditions_of(terms: Records, columns: Sequence[Column], ranks: Ranks) -> Conjunction:
    conditions: list[Condition] = []
    for _, column, low, high, negated, _ in terms.tolist():
        conditions += _conditions(columns[column], ranks.values[column, : ranks.n_ranks[column]], low, high, negated)
    return tuple(conditions)


def archive_terms(conditions: Conjunction, columns: Sequence[Column], ranks: Ranks) -> Records | None:
    """The terms of a rule that an attribute graph gave on other rows, or None if one of them fits no row now."""
    positions = {column.name: position for position, column in enumerate(columns)}
    terms = []
    for condition in conditions:
        position = positions[condition.column]
        values = ranks.values[position, : ranks.n_ranks[position]]
        if condition.operator is Operator.IS_KNOWN:
            threshold = values.max(initial=0.0)
        else:
            threshold = columns[position].codes[condition.categories[0]] if condition.categories else condition.cut
        low = 0
        high = values.searchsorted(threshold, side="right")
        if condition.operator is Operator.ABOVE:
            low = high
            high = len(values)
        elif condition.operator is Operator.EQUALS:
            low = values.searchsorted(threshold)
        if low == high:
            return None
        terms.append((position, position, low, high, False, threshold))
    return np.array(terms, TERM)


def _conditions(column: Column, values: Floats, low: int, high: int, negated: bool) -> Iterator[Condition]:
    if column.kind in (Kind.CATEGORY, Kind.BOOLEAN):
        operator = Operator.DIFFERS if negated else Operator.EQUALS
        yield Condition(column.name, operator, column.categories[int(values[low])])
    elif high - low == len(values):
        yield Condition(column.name, Operator.IS_KNOWN)
    else:
        for operator, rank in ((Operator.ABOVE, low), (Operator.AT_MOST, high)):
            if 0 < rank < len(values):
                yield Condition(column.name, operator, cut_value(column, float(values[rank - 1]), float(values[rank])))

"""Plain descriptions of groups of rows, such as "age is above 60", and the groups in which two models differ most."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values
from antrules.data.schema import Column
from antrules.model.conditions import Condition, Operator
from antrules.model.profile import Bins, bins_of
from antrules.model.retention import COMMON_ROWS
from antrules.model.text.phrases import quote, value_name, value_text

_MOST_SEGMENTS = 5
# Hundreds of groups are looked at, so one must stand this many standard errors above the rest.
_STANDING_OUT = 3.5


def cell_text(column: Column, bins: Bins, first: int, last: int | None = None) -> str:
    """What follows "it is", for one cell or for a run of bins of numbers."""
    if first >= len(bins.rows):
        return "blank" if first > len(bins.rows) else "filled in" if column.is_continuous else "rare or unseen"
    if not column.is_continuous:
        return value_name(column, bins.categories[first])

    def edge_text(edge: float | datetime) -> str:
        return value_text(column, Condition(column.name, Operator.AT_MOST, edge))

    lower = [f"above {edge_text(edge)}" for edge in bins.edges[:first][-1:]]
    upper = [f"at most {edge_text(edge)}" for edge in bins.edges[first if last is None else last :][:1]]
    return " and ".join(lower + upper) or "filled in"


def hot_spots(
    columns: list[tuple[Column, Values]], measures: Mapping[str, NDArray[Any]], errors: NDArray[Any] | None = None
) -> pd.DataFrame:
    """The groups whose mean `gap`, one of the measures, is highest; one for a column at most.

    Given signed `errors`, they are instead the groups that lean to one side, if any do.
    """
    found = [] if errors is None else [spot for column in columns if (spot := _hottest(*column, errors, True))]
    found = found or [spot for column in columns if (spot := _hottest(*column, measures["gap"], False))]
    found.sort(key=lambda spot: -spot[0])
    rows = [
        [text, int(is_inside.sum()), *(float(each[is_inside].mean()) for each in measures.values())]
        for _, text, is_inside in found[:_MOST_SEGMENTS]
    ]
    return pd.DataFrame(rows, columns=["where", "rows", *measures])


def _hottest(
    column: Column, values: Values, gaps: NDArray[Any], is_signed: bool
) -> tuple[float, str, NDArray[np.bool_]] | None:
    bins = bins_of(column, values)
    cells = bins.cells(column, values)
    centred = gaps - gaps.mean()
    sums = np.array([np.bincount(cells, centred**power, bins.n_cells) for power in range(3)])
    variance = float(gaps.var())
    # When one group leans, the rest lean a little the other way, and are no finding of their own.
    most_rows = len(gaps) // 2 if is_signed else len(gaps) - 1
    runs = [(cell, cell) for cell in range(bins.n_cells)]
    if column.is_continuous:
        runs += [(first, last) for last in range(len(bins.rows)) for first in range(last)]

    def standing(run: tuple[int, int]) -> float:
        size, excess, squares = sums[:, run[0] : run[1] + 1].sum(axis=1).tolist()
        if not (variance and COMMON_ROWS <= size <= most_rows):
            return 0.0
        # A few large gaps must not make a group stand out, so its own variance counts if it is larger.
        error = math.sqrt(max(variance, squares / size - (excess / size) ** 2) * size * (1 - size / len(gaps)))
        return (abs(excess) if is_signed else excess) / error

    best = max(runs, key=standing)
    if standing(best) < _STANDING_OUT:
        return None
    text = f"{quote(column.name)} is {cell_text(column, bins, *best)}"
    return standing(best), text, (best[0] <= cells) & (cells <= best[1])

"""Reading a model's column as its training file wrote it.

A value follows from its own cell and the column's notation. Other cells never change it; at most they show that the
table is written in another way, and then it is refused.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from antrules.data.notation import dates, numerals
from antrules.data.notation.words import CellError
from antrules.data.schema import Column, Notation
from antrules.errors import option

OTHER_MARK = f"may not be written as in training; give this file's decimal mark with {option('decimal')}"
LACKS_PERCENT = "lacks the percent sign that the column had in training; write it with one, or as a fraction"
HAS_PERCENT = "has a percent sign, but the model learnt from plain numbers"


def read_numbers(values: Sequence[str], notation: Notation, delimiter: str | None = None) -> NDArray[np.float64]:
    """Each value, or NaN where it is no number. One that has a single reading, such as 0.5, may use either mark."""
    mark = notation.decimal or "."
    proven, two_way = numerals.mark_evidence(values, every_value=True)
    if two_way and "." in two_way and delimiter == "," and not notation.thousands:
        mark = "."  # training never had a point, and in such a file it marks no thousands
    numbers = numerals.parse_numbers(values, mark)
    failed = np.flatnonzero(np.isnan(numbers))
    numbers[failed] = numerals.parse_numbers([values[at] for at in failed.tolist()], numerals.OTHER_MARK[mark])
    if two_way:
        is_foreign = not np.isnan(numbers[failed]).all()
        is_unusual = delimiter == ";" or ("," in two_way and delimiter != ",")
        if is_foreign or (is_unusual and not notation.decimal and not proven):
            raise CellError(two_way, OTHER_MARK)
    return numbers


def read_dates(values: Sequence[str], notation: Notation) -> dates.Moments:
    """Each value, or NaT where it is no date. One with a single reading, such as 31/12/2020, takes any order."""
    proven, two_way = dates.order_evidence(values)
    order = notation.date_order or dates.usual_order(two_way)
    if two_way and (order is None or proven - {order}):
        raise CellError(two_way, dates.EITHER_ORDER)
    return dates.parse_dates(values, order if two_way else None, notation.first_year)


def check_units(column: Column, values: Sequence[str], numbers: NDArray[np.float64]) -> None:
    """Refuse 38% where training had 38, and the reverse: one is a hundred times the other."""
    if column.percent is None:
        return
    is_percent = np.fromiter(map(numerals.is_percent, values), bool, len(values))
    wrong = ~is_percent & (np.abs(numbers) > percent_limit(column)) if column.percent else is_percent
    if wrong.any():
        raise CellError(values[int(wrong.argmax())], LACKS_PERCENT if column.percent else HAS_PERCENT)


def percent_limit(column: Column) -> float:
    return (column.notation and column.notation.percent_limit) or 1.0


def blank_numbers(notation: Notation | None) -> NDArray[np.float64]:
    """The numbers, such as -999, among the words for a blank."""
    if notation is None or not notation.missing:
        return np.empty(0)
    numbers = numerals.parse_numbers(notation.missing, notation.decimal or ".")
    return numbers[~np.isnan(numbers)]

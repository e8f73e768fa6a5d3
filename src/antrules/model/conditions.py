"""A condition: one test of one column. This file alone says what a test means.

A missing value matches only `is missing`. An unseen category is an ordinary value that equals nothing and
has no place in an order, so it matches only `!=`, `not in` and `is not missing`.
"""

import math
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from antrules.data.encoding import MISSING, Values, to_microseconds
from antrules.data.schema import Column, Kind
from antrules.errors import InputError, unknown_name


class Operator(StrEnum):
    AT_MOST = "<="
    BELOW = "<"
    ABOVE = ">"
    AT_LEAST = ">="
    EQUALS = "="
    DIFFERS = "!="
    IN = "in"
    NOT_IN = "not in"
    IS_MISSING = "is missing"
    IS_KNOWN = "is not missing"


UPPER_BOUNDS = (Operator.AT_MOST, Operator.BELOW)
LOWER_BOUNDS = (Operator.ABOVE, Operator.AT_LEAST)
BOUNDS = UPPER_BOUNDS + LOWER_BOUNDS
NEGATIONS = (Operator.DIFFERS, Operator.NOT_IN)
SET_TESTS = (Operator.IN, Operator.NOT_IN)
PRESENCE_TESTS = (Operator.IS_MISSING, Operator.IS_KNOWN)

_OPPOSITE_PAIRS = (
    (Operator.AT_MOST, Operator.ABOVE),
    (Operator.BELOW, Operator.AT_LEAST),
    (Operator.EQUALS, Operator.DIFFERS),
    SET_TESTS,
    PRESENCE_TESTS,
)
_OPPOSITES = {one: other for pair in _OPPOSITE_PAIRS for one, other in (pair, pair[::-1])}
_COMPARISONS = {
    Operator.AT_MOST: np.less_equal,
    Operator.BELOW: np.less,
    Operator.ABOVE: np.greater,
    Operator.AT_LEAST: np.greater_equal,
    Operator.EQUALS: np.equal,
    Operator.DIFFERS: lambda values, cut: (values < cut) | (values > cut),
}

Value = float | datetime | str | tuple[str, ...] | None


@dataclass(frozen=True)
class Condition:
    """`column operator value`. The value is a number, a date, a category, several categories, or None."""

    column: str
    operator: Operator
    value: Value = None

    @property
    def size(self) -> int:
        """How many conditions a reader has to take in: each listed category is one."""
        return len(self.value) if isinstance(self.value, tuple) else 1

    @property
    def is_cut(self) -> bool:
        """Whether it bounds a number or a date."""
        return self.operator in BOUNDS and not self.categories

    @property
    def cut(self) -> float:
        """The number or date compared with, as it is encoded."""
        if isinstance(self.value, datetime):
            return to_microseconds(self.value)
        assert isinstance(self.value, float | int)
        return float(self.value)

    @property
    def categories(self) -> tuple[str, ...]:
        """The categories named."""
        return self.value if isinstance(self.value, tuple) else (self.value,) if isinstance(self.value, str) else ()

    def holds(self, column: Column, values: Values) -> NDArray[np.bool_]:
        """Which of the encoded values satisfy the test."""
        if not column.is_continuous:
            if self.operator is Operator.EQUALS:  # several times faster than the look-up
                return values == column.codes[self.categories[0]]
            return self.accepted_codes(column).take(values)
        if self.operator in PRESENCE_TESTS:
            return np.isnan(values) == (self.operator is Operator.IS_MISSING)
        return _COMPARISONS[self.operator](values, self.cut)  # type: ignore[operator]

    def accepted_codes(self, column: Column) -> NDArray[np.bool_]:
        """The test's answer for each category, then for an unseen one, then for a missing value."""
        accepted = np.full(len(column.categories) + 2, self.operator in (*NEGATIONS, Operator.IS_KNOWN))
        codes = [column.codes[category] for category in self.categories]
        if self.operator in BOUNDS:
            accepted[:-2] = _COMPARISONS[self.operator](np.arange(len(column.categories)), codes[0])  # type: ignore[operator]
        else:
            accepted[codes] = self.operator not in NEGATIONS
        accepted[MISSING] = self.operator is Operator.IS_MISSING
        return accepted

    def check(self, column: Column) -> None:
        """Refuse a test that makes no sense for the column."""
        if not self._suits(column):
            raise InputError(
                f"'{self.operator}' with {self.value!r} is not a test of the {column.kind} column {column.name!r}"
            )
        for category in self.categories:
            if category not in column.codes:
                raise unknown_name(f"value of {column.name!r},", category, column.categories)

    def _suits(self, column: Column) -> bool:
        if self.operator in PRESENCE_TESTS:
            return self.value is None
        if self.operator in SET_TESTS:
            return not column.is_continuous and isinstance(self.value, tuple) and len(self.value) > 0
        if column.kind is Kind.NUMBER:
            return isinstance(self.value, float | int) and math.isfinite(self.value)
        if column.kind is Kind.DATE:
            return isinstance(self.value, datetime) and self.value.tzinfo is None
        return isinstance(self.value, str) and (column.kind is Kind.ORDERED or self.operator not in BOUNDS)


Conjunction = tuple[Condition, ...]


def require_number_column(column: Column) -> None:
    if column.kind is not Kind.NUMBER:
        raise InputError(f"a slope needs a column of numbers, but {column.name!r} is a {column.kind} column")


def opposite(column: Column, condition: Condition) -> Condition:
    """The test that holds on the other known values, or for a test of blanks, on the other rows."""
    if column.kind is Kind.BOOLEAN and condition.operator is Operator.EQUALS:
        return Condition(column.name, Operator.EQUALS, column.categories[1 - column.codes[condition.categories[0]]])
    return Condition(column.name, _OPPOSITES[condition.operator], condition.value)

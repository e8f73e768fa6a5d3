"""Fuzzy tests, and the arithmetic that turns their memberships into the activations of rules."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.data.encoding import MISSING, Values, to_microseconds
from antrules.data.schema import Column, Kind, Schema
from antrules.errors import InputError
from antrules.model.conditions import PRESENCE_TESTS, Condition, Operator

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

_SIGNS = {Operator.AT_LEAST: 1.0, Operator.AT_MOST: -1.0}
_CELLS_AT_ONCE = 2**24


class FuzzyTest(NamedTuple):
    """Membership is 1 where the condition holds. Beyond a bound it falls in a straight line, to 0 at `limit`."""

    condition: Condition
    limit: float | datetime | None = None
    or_missing: bool = False

    @property
    def limit_number(self) -> float:
        """The limit, as it is encoded."""
        assert self.limit is not None
        return to_microseconds(self.limit) if isinstance(self.limit, datetime) else self.limit

    def check(self, column: Column) -> None:
        condition = self.condition
        condition.check(column)
        if not column.is_continuous or condition.operator in PRESENCE_TESTS:
            is_sound = self.limit is None and not (self.or_missing and condition.operator in PRESENCE_TESTS)
        else:
            is_sound = condition.operator in _SIGNS and type(self.limit) is type(condition.value)
            is_sound = is_sound and 0 <= _SIGNS[condition.operator] * (condition.cut - self.limit_number) < math.inf
        if not is_sound:
            raise InputError(
                f"a fuzzy test of {column.name!r} with '{condition.operator}' is not well formed: "
                "only <= and >= fade, and to a value beyond their bound"
            )


class Norm(NamedTuple):
    """How a rule joins its tests' memberships, and a class its rules' activations."""

    exponent: float  # Yager's, or 0
    activation_text: str
    degree_text: str


NORMS = {
    "min": Norm(0, "the least m", "the greatest a"),
    "product": Norm(0, "the product of m", "1 - the product of (1 - a)"),
    "lukasiewicz": Norm(1, "1 - the sum of (1 - m), and at least 0", "the sum of a, and at most 1"),
    "yager2": Norm(2, "1 - sqrt(the sum of (1 - m)^2), and at least 0", "sqrt(the sum of a^2), and at most 1"),
    "yager0.5": Norm(0.5, "1 - (the sum of sqrt(1 - m))^2, and at least 0", "(the sum of sqrt(a))^2, and at most 1"),
}


def all_of(norm: str, degrees: Floats, starts: Positions) -> Floats:
    """The fuzzy AND of each run of degrees."""
    if norm in ("min", "product"):
        return (np.minimum if norm == "min" else np.multiply).reduceat(degrees, starts)
    return 1 - any_of(norm, 1 - degrees, starts)


def any_of(norm: str, degrees: Floats, starts: Positions) -> Floats:
    """The fuzzy OR of each run of degrees."""
    if exponent := NORMS[norm].exponent:
        return np.minimum(1, np.add.reduceat(degrees**exponent, starts) ** (1 / exponent))
    greatest = np.maximum.reduceat(degrees, starts)
    # In 1 - (1 - a), a tiny activation would be lost.
    return greatest if norm == "min" else np.maximum(greatest, 1 - np.multiply.reduceat(1 - degrees, starts))


class Activations(NamedTuple):
    """The pairs of a row and a rule that is active on it, by rule and then by row."""

    rows: Positions
    rules: Positions
    degrees: Floats


class Activator:
    """All the rules' tests in flat arrays. Bit operations find the few rules whose supports hold a row.

    An upper bound is a lower bound on the negated values, so a *line* is a column and a sign. Each rule
    starts with a test that always holds, since NumPy cannot reduce an empty run.
    """

    def __init__(self, schema: Schema, rules: Sequence[Sequence[FuzzyTest]], norm: str) -> None:
        self._schema = schema
        self._norm = norm
        self._sizes = np.array([1 + len(tests) for tests in rules], np.intp)
        self._starts = self._sizes.cumsum() - self._sizes
        flat = [test for tests in rules for test in (None, *tests)]
        bounds: dict[tuple[str, Operator], list[int]] = defaultdict(list)
        crisp: dict[FuzzyTest, list[int]] = defaultdict(list)
        for at, test in enumerate(flat):
            if test is not None:
                condition = test.condition
                (crisp[test] if test.limit is None else bounds[condition.column, condition.operator]).append(at)
        self._crisp = dict(crisp)
        self._sloped: dict[tuple[str, float], Positions] = {}
        self._cores = np.full(len(flat), -math.inf)
        self._limits = np.zeros(len(flat))
        self._lines = np.zeros(len(flat), np.intp)
        self._or_missing = np.zeros(len(flat), bool)
        for line, ((name, operator), members) in enumerate(bounds.items(), 1):
            conditions, limits, or_missing = zip(*map(flat.__getitem__, members), strict=True)
            cores = [condition.value for condition in conditions]
            if schema[name].kind is Kind.DATE:
                cores = list(map(to_microseconds, cores))
                limits = tuple(map(to_microseconds, limits))
            sign = _SIGNS[operator]
            tests = np.array(members)
            self._sloped[name, sign] = tests
            self._cores[tests] = sign * np.array(cores)
            self._limits[tests] = sign * np.array(limits)
            self._lines[tests] = line
            self._or_missing[tests] = or_missing

    def blocks(self, values: Mapping[str, Values], n_rows: int) -> Iterator[Activations]:
        """The activations for one block of rows after another, so that memory stays small."""
        step = 64 * (1 + min(255, _CELLS_AT_ONCE // (64 * len(self._cores) + 1)))
        for start in range(0, n_rows if len(self._sizes) else 0, step):
            size = min(step, n_rows - start)
            rows, rules, degrees = self._activations({name: own[start:][:size] for name, own in values.items()}, size)
            yield Activations(rows + start, rules, degrees)

    def _activations(self, values: Mapping[str, Values], n_rows: int) -> Activations:
        lines = np.array([np.zeros(n_rows), *(sign * values[name] for name, sign in self._sloped)])
        rules, rows = np.divmod(np.flatnonzero(self._supported(values, lines)), n_rows)
        sizes = self._sizes[rules]
        starts = sizes.cumsum() - sizes
        tests = np.arange(sizes.sum()) + np.repeat(self._starts[rules] - starts, sizes)
        cells = lines[self._lines[tests], np.repeat(rows, sizes)]
        memberships = np.ones(len(tests))
        on_slope = np.flatnonzero(cells < self._cores[tests])
        limits = self._limits[tests[on_slope]]
        memberships[on_slope] = (cells[on_slope] - limits) / (self._cores[tests[on_slope]] - limits)
        degrees = all_of(self._norm, memberships, starts)
        return Activations(rows[degrees > 0], rules[degrees > 0], degrees[degrees > 0])

    def _supported(self, values: Mapping[str, Values], lines: Floats) -> NDArray[np.bool_]:
        """Rules x rows: whether no test has membership 0."""
        n_rows = lines.shape[1]
        padded = np.full((len(self._cores), 8 * math.ceil(n_rows / 64)), 255, np.uint8)
        passing = padded[:, : math.ceil(n_rows / 8)]
        # A limit is outside its support, unless the bound lies on it.
        floors = np.where(self._cores > self._limits, np.nextafter(self._limits, np.inf), self._limits)
        for line, tests in zip(lines[1:], self._sloped.values(), strict=True):
            distinct, which = np.unique(floors[tests], return_inverse=True)
            passing[tests] = np.packbits(line >= distinct[:, None], axis=1)[which]
            passing[tests[self._or_missing[tests]]] |= np.packbits(np.isnan(line))
        for (condition, _, or_missing), copies in self._crisp.items():
            own = values[condition.column]
            holds = condition.holds(self._schema[condition.column], own)
            passing[copies] = np.packbits(holds | (own == MISSING) if or_missing else holds)
        supported = np.bitwise_and.reduceat(padded.view(np.uint64), self._starts)
        return np.unpackbits(supported.view(np.uint8), axis=1, count=n_rows).view(np.bool_)

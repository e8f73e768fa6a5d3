"""The lines that a search weighs up, in terms of bins, and what each is worth on every row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.kernels.arrays import Flags, Floats, Records
from antrules.search.engine.table import MISSING_BIN, Bins

Features = NDArray[np.float32]

NO_BIN = -1


class Test(NamedTuple):
    """One condition: a column's bins from `first` to `last`, but for the one that is `skipped`."""

    column: int
    first: int
    last: int
    skipped: int = NO_BIN


class Ramp(NamedTuple):
    """Rises evenly from 0 at the bottom of the bin `first` to 1 at the top of the bin `last`. A blank is 0."""

    column: int
    first: int
    last: int


class Term(NamedTuple):
    """A line without its points. The tests are sorted, and on different columns."""

    tests: tuple[Test, ...] = ()
    ramp: Ramp | None = None

    @property
    def size(self) -> int:
        return len(self.tests) + (self.ramp is not None)

    @property
    def columns(self) -> list[int]:
        return [part.column for part in (*self.tests, self.ramp) if part is not None]

    def joined(self, part: Test | Ramp) -> "Term":
        if isinstance(part, Ramp):
            return Term(self.tests, part)
        return Term(tuple(sorted((*self.tests, part))), self.ramp)

    def shortened(self) -> Iterator[tuple["Term", Test | Ramp]]:
        """The term without each of its parts, and that part."""
        for at, test in enumerate(self.tests):
            yield Term(self.tests[:at] + self.tests[at + 1 :], self.ramp), test
        if self.ramp is not None:
            yield Term(self.tests), self.ramp


class Space:
    """The rows of a search, and what tests and ramps mean on them.

    Args:
        bins: A row for each column.
        spans: For each column, each bin's lowest and highest value.
        values: The numbers of each column that may have a ramp, by its position.
    """

    def __init__(self, bins: Bins, columns: Records, spans: Sequence[Floats], values: dict[int, Floats]) -> None:
        self.bins = bins
        self.columns = columns
        self.spans = spans
        self.values = values
        self.n_rows = bins.shape[1]
        self.tops: list[int] = (columns["n_bins"] - 1).tolist()
        self.is_ordered: list[bool] = columns["is_ordered"].tolist()
        self._masks: dict[Test, Flags] = {}
        self._rises: dict[Ramp, Features] = {}
        self._everywhere = np.ones(self.n_rows, np.bool_)

    def rows(self, tests: Sequence[Test]) -> Flags:
        rows = self._everywhere
        for test in tests:
            rows = self._mask(test) if rows is self._everywhere else rows & self._mask(test)
        return rows

    def feature(self, term: Term) -> Flags | Features:
        rows = self.rows(term.tests)
        return rows if term.ramp is None else rows * self._rise(term.ramp)

    def features(self, terms: Sequence[Term]) -> Features:
        """A row for each term. The first row of all is 1, for the starting score."""
        features = np.empty((len(terms) + 1, self.n_rows), np.float32)
        features[0] = 1
        for row, term in zip(features[1:], terms, strict=True):
            row[:] = self.feature(term)
        return features

    def ends(self, ramp: Ramp) -> tuple[float, float]:
        spans = self.spans[ramp.column]
        return spans[ramp.first, 0].item(), spans[ramp.last, 1].item()

    def opposite(self, test: Test) -> Test:
        """The test that holds on the other known values, or for a test of blanks, on the other rows."""
        column, first, last, skipped = test
        top = self.tops[column]
        if skipped != NO_BIN:
            return Test(column, skipped, skipped)
        if first == MISSING_BIN:
            return Test(column, 1, top)
        if not self.is_ordered[column] and first == last:
            return Test(column, 1, top, first)
        if last < top:
            return Test(column, last + 1, top)
        return Test(column, 1, first - 1) if first > 1 else Test(column, MISSING_BIN, MISSING_BIN)

    def moved(self, part: Test | Ramp, step: int) -> Iterator[Test | Ramp]:
        """The part with a cut, or either end, moved by so many bins."""
        top = self.tops[part.column]
        is_ramp = isinstance(part, Ramp)
        if not self.is_ordered[part.column] or part.first == MISSING_BIN:
            return
        if (is_ramp or part.first > 1) and 2 - is_ramp <= part.first + step <= part.last - is_ramp:
            yield part._replace(first=part.first + step)
        if (is_ramp or part.last < top) and part.first + is_ramp <= part.last + step <= top - 1 + is_ramp:
            yield part._replace(last=part.last + step)

    def sign(self, term: Term) -> int | None:
        """The sign that monotone columns allow its points: 0 for either, and None if they disagree."""
        signs = {int(self.columns["direction"][test.column]) * self._side(test) for test in term.tests}
        if term.ramp is not None:
            signs.add(int(self.columns["direction"][term.ramp.column]))
        signs.discard(0)
        return None if len(signs) > 1 else sum(signs)

    def _side(self, test: Test) -> int:
        """1 if the test picks high values, -1 if low ones, and 0 if it treats all known values alike."""
        return 0 if test.first == MISSING_BIN else (test.first > 1) - (test.last < self.tops[test.column])

    def _mask(self, test: Test) -> Flags:
        if (mask := self._masks.get(test)) is None:
            bins = self.bins[test.column]
            mask = bins - np.uint16(test.first) <= test.last - test.first  # lower bins wrap round
            if test.skipped != NO_BIN:
                mask &= bins != test.skipped
            self._masks[test] = mask
        return mask

    def _rise(self, ramp: Ramp) -> Features:
        if (rise := self._rises.get(ramp)) is None:
            low, high = self.ends(ramp)
            shares = (self.values[ramp.column] - low) / (high - low)
            rise = self._rises[ramp] = np.minimum(np.fmax(shares, 0), 1).astype(np.float32)
        return rise

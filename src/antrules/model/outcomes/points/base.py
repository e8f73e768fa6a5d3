"""What all scorecards share: a line with its points, and the parts of their text and records."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.errors import InputError
from antrules.model.answers import Weights
from antrules.model.coverage import Coverage
from antrules.model.matching import Matcher
from antrules.model.outcomes.base import Outcome, Says
from antrules.model.rules import Antecedent, rounded
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text
from antrules.model.text.tokens import Line

START = "Start at"
# Odds of two to this power still fit in every database's floating point, and so do their sums and inverses.
_MOST_DOUBLINGS = 900
_MOST_TABLE_COLUMNS = 12
_TABLE_STEPS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 50, 100)


class Slope(NamedTuple):
    """The units of a column from `low` up to `high`. A value below that range has none, and so has a blank."""

    column: str
    low: float
    high: float

    def units(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.minimum(np.fmax(values, self.low), self.high) - self.low


@dataclass(frozen=True)
class PointsRule(Antecedent):
    """IF all the conditions hold THEN add `points`, which has a number for each score that the card keeps.

    Attributes:
        counts: The weight of the training rows that it matches, divided as the outcome says.
        slope: If given, the points are added for each of its units.
    """

    points: tuple[float, ...]
    counts: tuple[float, ...] = ()
    slope: Slope | None = None

    @property
    def size(self) -> int:
        return super().size + (self.slope is not None)

    @property
    def measured_columns(self) -> tuple[str, ...]:
        return () if self.slope is None else (self.slope.column,)

    def multiples(self, matcher: Matcher) -> NDArray[Any]:
        """How many times each row gets the points."""
        rows = matcher.covers(self.conditions)
        return rows if self.slope is None else rows * self.slope.units(matcher.values[self.slope.column])


class Points(Outcome[PointsRule]):
    """A row's scores are the starting ones, plus the points of the lines that it matches."""

    @property
    def start(self) -> tuple[float, ...]:
        return (0.0,)

    @property
    @abstractmethod
    def count_names(self) -> Sequence[str]:
        """The columns of the frame that hold a line's `counts`."""

    @abstractmethod
    def counted_as(self, answers: NDArray[Any]) -> NDArray[np.intp]:
        """The position among the counts that each row adds to."""

    def judged(self, scores: NDArray[np.float64]) -> Says:
        """What these scores say. They have a row for each table row."""
        return Says(scores)

    def check_total(self, rules: Sequence[PointsRule]) -> None:
        """Refuse lines whose points could add up to more than can be worked with."""

    def says(self, rules: Sequence[PointsRule]) -> Says:
        return Says(np.array([rule.points for rule in rules], np.float64).reshape(len(rules), len(self.start)))

    def predictions(self, says: Says) -> NDArray[Any]:
        return says.amounts[:, 0]

    def explanation(self, says: Says) -> dict[str, Any]:
        return {"prediction": self.predictions(says), "score": says.amounts[:, 0]}

    def counted(
        self, rules: Sequence[PointsRule], coverage: Coverage, answers: NDArray[Any], weights: Weights
    ) -> Iterable[PointsRule]:
        counts = coverage.counts(self.counted_as(answers), len(self.count_names), weights)
        return (replace(rule, counts=rounded(row)) for rule, row in zip(rules, counts, strict=True))

    def fault(self, rule: PointsRule) -> str | None:
        if len(rule.counts) != len(self.count_names) or not all(0 <= count < math.inf for count in rule.counts):
            return "has a count that is absent or out of range"
        if len(rule.points) != len(self.start) or not all(abs(points) < 1e150 for points in rule.points):
            return "has points that are absent or out of range"
        return None

    def text(self, rule: PointsRule) -> str:
        return signed_text(rule.points[0])

    def frame_columns(self, rules: Sequence[PointsRule]) -> dict[str, Any]:
        counts = np.array([rule.counts for rule in rules], np.float64).reshape(len(rules), len(self.count_names))
        each = dict(zip(self.count_names, counts.T, strict=True))
        return {**self._points_columns(rules), "training_rows": counts.sum(axis=1), **each}

    def opening(self) -> Sequence[str]:
        return [f"{START} {number_text(self.start[0])}."]

    def _points_columns(self, rules: Sequence[PointsRule]) -> dict[str, Any]:
        return {"points": self.says(rules).amounts[:, 0]}


class WholePoints(Points):
    """Whole points, of which `doubling` double the odds or the hazard."""

    doubling: float

    def fault(self, rule: PointsRule) -> str | None:
        if fault := super().fault(rule):
            return fault
        if not rule.conditions or rule.slope is not None:
            return "needs a condition, and can have no slope"
        is_whole = all(points == round(points) and abs(points) <= 1e6 for points in rule.points)
        return None if is_whole else "needs whole points, of at most a million"

    def check_total(self, rules: Sequence[PointsRule]) -> None:
        reach = np.abs(self.says(rules).amounts).sum(axis=0) + self._distance_from_middle()
        if not (0 < self.doubling < 1e9 and reach.max() <= _MOST_DOUBLINGS * self.doubling):
            raise InputError("the points are too large, or too few of them double the risk")

    @abstractmethod
    def _distance_from_middle(self) -> float | NDArray[np.float64]:
        """How far the starting scores are from those at which the card is anchored."""


def signed_text(points: float) -> str:
    return "+" * (points >= 0) + number_text(points)


def table_scores(lowest: float, highest: float) -> list[int]:
    """Evenly spaced round scores from about the lowest to about the highest, few enough for one line."""
    span = max(0.0, highest - lowest)
    fitting = (step for step in _TABLE_STEPS if span / step <= _MOST_TABLE_COLUMNS - 2)
    step = next(fitting, math.ceil(span / _MOST_TABLE_COLUMNS / 100) * 100)
    return list(range(math.floor(lowest / step) * step, math.ceil((lowest + span) / step) * step + 1, step))


def score_range(rules: Sequence[PointsRule]) -> tuple[float, float]:
    """No row can score less than the first, or more than the second."""
    points = [rule.points[0] for rule in rules]
    return sum(each for each in points if each < 0), sum(each for each in points if each > 0)


def sentence(page: Page, start: str) -> Line:
    """What follows these words in the one line that starts with them, without its full stop."""
    line = page.required_note(start, Line.rest)
    return Line(line.number, line.text.strip().removesuffix("."))


def read_zero_start(page: Page) -> None:
    with sentence(page, START).reading() as line:
        if line.numeral() != 0:
            raise InputError("this scorecard starts at 0; to shift its scores, change the notes under the lines")


def read_doubling(line: Line) -> float:
    line.expect("every")
    if not (doubling := line.amount()):
        raise InputError("the points that double the risk must be more than 0")
    line.expect("points")
    return doubling

"""Points in the target's own units. A line adds a step, or so much for each unit of a column within a range."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.targets import numbers_of
from antrules.errors import InputError
from antrules.model.answers import answer_columns
from antrules.model.conditions import Conjunction, require_number_column
from antrules.model.outcomes.base import Record, RuleReader
from antrules.model.outcomes.points.base import START, Points, PointsRule, Slope, sentence, signed_text
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text, quote
from antrules.model.text.tokens import Line

_SLOPES = "A value below a line's range, or a blank, adds nothing. One above it counts as the top of the range."


class _SlopeRecord(Struct):
    column: str
    low: float
    high: float


class _RuleRecord(Struct):
    then: float
    rows: float
    slope: _SlopeRecord | None = None


@dataclass(frozen=True)
class Amount(Points):
    task = "amount"
    count_names = ("training_rows",)

    target: str
    first_amount: float

    def __post_init__(self) -> None:
        if not abs(self.first_amount) < 1e300:
            raise InputError("the starting amount is out of range")

    @property
    def start(self) -> tuple[float, ...]:
        return (self.first_amount,)

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target,)

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.float64]:
        (series,) = answer_columns(labels, self.target_columns, n_rows)
        return numbers_of(self.target, series)

    def counted_as(self, answers: NDArray[Any]) -> NDArray[np.intp]:
        return np.zeros(len(answers), np.intp)

    def fault(self, rule: PointsRule) -> str | None:
        if rule.slope is None:
            return super().fault(rule) if rule.conditions else "needs a condition or a slope"
        is_sound = -1e150 < rule.slope.low < rule.slope.high < 1e150
        return super().fault(rule) if is_sound else "needs a range that runs from a lower number to a higher"

    def text(self, rule: PointsRule) -> str:
        points = signed_text(rule.points[0])
        if (slope := rule.slope) is None:
            return points
        ends = f"from {number_text(slope.low)} to {number_text(slope.high)}"
        return f"{points} for each unit of {quote(slope.column)} {ends}"

    def figures(self, rules: Sequence[PointsRule]) -> Iterable[str]:
        return (f"[rows: {number_text(rule.counts[0])}]" for rule in rules)

    def notes(self, rules: Sequence[PointsRule]) -> Iterable[str]:
        return [_SLOPES] if any(rule.slope for rule in rules) else []

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[PointsRule]]:
        page.skip(_SLOPES)
        name = page.target_name(title)
        with sentence(page, START).reading() as line:
            return cls(name, line.numeral()), partial(_read_rule, page)

    def record(self) -> Record:
        return {"target": self.target, "start": self.first_amount}

    def rule_record(self, rule: PointsRule) -> Record:
        record = {"then": rule.points[0], "rows": rule.counts[0]}
        return record if rule.slope is None else {**record, "slope": rule.slope._asdict()}

    @classmethod
    def parse(cls, record: Record) -> Self:
        return cls(convert(record["target"], str), convert(record["start"], float))

    def parse_rule(self, conditions: Conjunction, record: Record) -> PointsRule:
        found = convert(record, _RuleRecord)
        slope = None if found.slope is None else Slope(found.slope.column, found.slope.low, found.slope.high)
        return PointsRule(conditions, (found.then,), (found.rows,), slope)

    def _points_columns(self, rules: Sequence[PointsRule]) -> dict[str, Any]:
        slopes = [rule.slope or (None, np.nan, np.nan) for rule in rules]
        names = ("for_each_unit_of", "from", "to")
        return super()._points_columns(rules) | {name: [slope[at] for slope in slopes] for at, name in enumerate(names)}


def _read_rule(page: Page, conditions: Conjunction, line: Line) -> PointsRule:
    points = line.numeral()
    slope = None
    if line.accept("for each unit of"):
        column = page.column(line.name())
        require_number_column(column)
        line.expect("from")
        low = line.numeral()
        line.expect("to")
        slope = Slope(column.name, low, line.numeral())
    return PointsRule(conditions, (points,), tuple(line.named_figures("rows")), slope)

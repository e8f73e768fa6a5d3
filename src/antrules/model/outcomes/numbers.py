"""A rule predicts a number."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.targets import numbers_of
from antrules.model.answers import Weights, answer_columns
from antrules.model.conditions import Conjunction
from antrules.model.coverage import Coverage, Partition
from antrules.model.outcomes.base import Outcome, Record, RuleReader, Says
from antrules.model.rules import Antecedent, rounded, to_digits
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text
from antrules.model.text.tokens import Line


@dataclass(frozen=True)
class NumberRule(Antecedent):
    """IF all the conditions hold THEN `value`. `rows` is the weight decided, and `rmse` the error on it."""

    value: float
    rows: float = 0.0
    rmse: float = 0.0


class _RuleRecord(Struct):
    then: float
    rows: float
    rmse: float


@dataclass(frozen=True)
class Numbers(Outcome[NumberRule]):
    task = "amount"
    brackets = ": how many, and its root mean squared error on them"

    target: str

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target,)

    def says(self, rules: Sequence[NumberRule]) -> Says:
        return Says(np.array([[rule.value] for rule in rules], np.float64))

    def predictions(self, says: Says) -> NDArray[np.float64]:
        return says.amounts[:, 0]

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.float64]:
        (series,) = answer_columns(labels, self.target_columns, n_rows)
        return numbers_of(self.target, series)

    def counted(
        self, rules: Sequence[NumberRule], coverage: Coverage, answers: NDArray[Any], weights: Weights
    ) -> Iterable[NumberRule]:
        assert isinstance(coverage, Partition)
        weights = np.ones(len(answers)) if weights is None else weights
        errors = answers - self.predictions(self.says(rules))[coverage.deciding]
        scale = np.abs(errors).max() or 1.0  # squares of very large or small numbers would be lost
        rows = coverage.sums(weights)
        squares = coverage.sums(weights * (errors / scale) ** 2)
        rmses = scale * np.sqrt(squares / np.where(rows > 0, rows, 1))
        figures = zip(rules, rounded(rows), rmses.tolist(), strict=True)
        return (replace(rule, rows=size, rmse=to_digits(rmse, 3)) for rule, size, rmse in figures)

    def fault(self, rule: NumberRule) -> str | None:
        is_sound = math.isfinite(rule.value) and 0 <= rule.rows < math.inf and 0 <= rule.rmse < math.inf
        return None if is_sound else "has a figure that is negative or not finite"

    def text(self, rule: NumberRule) -> str:
        return number_text(rule.value)

    def figures(self, rules: Sequence[NumberRule]) -> Iterable[str]:
        return (f"[rows: {number_text(rule.rows)}, rmse: {number_text(rule.rmse)}]" for rule in rules)

    def frame_columns(self, rules: Sequence[NumberRule]) -> dict[str, Any]:
        return {
            "prediction": self.predictions(self.says(rules)),
            "training_rows": [rule.rows for rule in rules],
            "training_rmse": [rule.rmse for rule in rules],
        }

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[NumberRule]]:
        def read_rule(conditions: Conjunction, line: Line) -> NumberRule:
            return NumberRule(conditions, line.numeral(), *line.named_figures("rows", "rmse"))

        return cls(page.target_name(title)), read_rule

    def record(self) -> Record:
        return {"target": self.target}

    def rule_record(self, rule: NumberRule) -> Record:
        return {"then": rule.value, "rows": rule.rows, "rmse": rule.rmse}

    @classmethod
    def parse(cls, record: Record) -> Self:
        return cls(convert(record["target"], str))

    def parse_rule(self, conditions: Conjunction, record: Record) -> NumberRule:
        found = convert(record, _RuleRecord)
        return NumberRule(conditions, found.then, found.rows, found.rmse)

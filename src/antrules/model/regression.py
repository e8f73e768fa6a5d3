"""An ordered list whose rules each predict a number."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from antrules.data.encoding import Values
from antrules.data.schema import Schema
from antrules.data.targets import numbers_of
from antrules.model.answers import Weights, answer_columns
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rule_model import FIRST_MATCH, RuleModel
from antrules.model.rules import Antecedent, rounded
from antrules.model.simplify import simplify_reached
from antrules.model.storage import records
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text, quote
from antrules.model.text.tokens import Line


@dataclass(frozen=True)
class RegressionRule(Antecedent):
    """IF all the conditions hold THEN `value`. `rows` is the weight decided, and `rmse` the error on it."""

    value: float
    rows: float = 0.0
    rmse: float = 0.0


@dataclass(frozen=True, repr=False, eq=False)
class RegressionList(RuleModel[RegressionRule]):
    """Rules in order, for the numeric column called `target`."""

    kind = "regression-list"
    title = rf"Regression rules for (.*)\. {re.escape(FIRST_MATCH)}"
    brackets = "that each rule decides: how many, and its root mean squared error on them"

    schema: Schema
    target: str
    rules: tuple[RegressionRule, ...]
    origin: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_training(
        cls,
        schema: Schema,
        values: Mapping[str, Values],
        target: str,
        answers: NDArray[np.float64],
        conjunctions: Sequence[Conjunction],
        weights: Weights = None,
    ) -> Self:
        """Simplify the conjunctions, of which the last is empty, and give each the mean of the rows it decides.

        A rule that decides no row is dropped. If that is the default, it takes the mean of all rows.
        """
        matcher = Matcher(schema, values, len(answers))
        rules = [
            RegressionRule(conditions, _short_mean(answers[rows], None if weights is None else weights[rows]))
            for conditions, rows in simplify_reached(schema, conjunctions, matcher, weights)
        ]
        return cls(schema, target, tuple(rules))._counted(matcher, answers, weights)

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target,)

    @property
    def heading(self) -> str:
        return f"Regression rules for {quote(self.target)}. {FIRST_MATCH}"

    @cached_property
    def rule_values(self) -> NDArray[np.float64]:
        return np.array([rule.value for rule in self.rules], dtype=np.float64)

    def deciding_rules(self, table: Any) -> NDArray[np.intp]:
        """The position, from 0, of the rule that decides each row."""
        return self._first_match(self._matcher(table))

    def predict(self, table: Any) -> NDArray[np.float64]:
        return self.rule_values.take(self.deciding_rules(table))

    def outcome_text(self, rule: RegressionRule) -> str:
        return number_text(rule.value)

    def figures_text(self, rule: RegressionRule) -> str:
        return f"[rows: {number_text(rule.rows)}, rmse: {number_text(rule.rmse)}]"

    def to_dict(self) -> dict[str, Any]:
        rules = [
            {
                "if": records.conjunction_record(rule.conditions),
                "then": rule.value,
                "rows": rule.rows,
                "rmse": rule.rmse,
            }
            for rule in self.rules
        ]
        return {"target": self.target, "rules": rules}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        rules = tuple(
            RegressionRule(
                records.parse_conjunction(record["if"], schema),
                *records.parse_numbers([record["then"], record["rows"], record["rmse"]]),
            )
            for record in records.expect(content["rules"], list)
        )
        return cls(schema, records.expect(content["target"], str), rules, origin)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        def read(conditions: Conjunction, line: Line) -> RegressionRule:
            return RegressionRule(conditions, line.numeral(), *line.named_figures("rows", "rmse"))

        rules = tuple(page.rules(read))
        return cls(page.schema, page.target_name(cls.title), rules, page.origin)

    def _explanations(self, matcher: Matcher) -> tuple[NDArray[np.intp], Mapping[str, Any]]:
        return self._first_match(matcher), self._one_rule_each(self.rule_values)

    def _rule_columns(self) -> Mapping[str, Any]:
        return {
            "prediction": self.rule_values,
            "training_rows": [rule.rows for rule in self.rules],
            "training_rmse": [rule.rmse for rule in self.rules],
        }

    def _recounted(self, matcher: Matcher, labels: Any, weights: Weights) -> Self:
        (series,) = answer_columns(labels, self.target_columns, matcher.n_rows)
        return self._counted(matcher, numbers_of(self.target, series), weights)

    def _counted(self, matcher: Matcher, answers: NDArray[np.float64], weights: Weights) -> Self:
        deciding = self._first_match(matcher)
        weights = np.ones(len(answers)) if weights is None else weights
        errors = answers - self.rule_values[deciding]
        scale = np.abs(errors).max() or 1.0  # squares of very large or small numbers would be lost
        rows = np.bincount(deciding, weights, self.n_rules).astype(np.float64)
        squares = np.bincount(deciding, weights * (errors / scale) ** 2, self.n_rules)
        rmse = scale * np.sqrt(squares / np.where(rows > 0, rows, 1))
        figures = zip(self.rules, rounded(rows), rmse.tolist(), strict=True)
        return replace(self, rules=tuple(replace(rule, rows=n, rmse=float(f"{e:.3g}")) for rule, n, e in figures))

    def _fault(self, rule: RegressionRule) -> str | None:
        is_sound = math.isfinite(rule.value) and 0 <= rule.rows < math.inf and 0 <= rule.rmse < math.inf
        return None if is_sound else "has a figure that is negative or not finite"


def _short_mean(answers: NDArray[np.float64], weights: Weights) -> float:
    """The mean, to four digits or to a hundredth of the spread around it, whichever is finer."""
    if answers.min() == answers.max():
        return float(answers[0])
    shares = np.full(len(answers), 1 / len(answers)) if weights is None else weights / weights.sum()
    mean = float((shares * answers).sum())
    spread = float((shares * np.abs(answers - mean)).sum())
    scale = min(spread, abs(mean) / 10) if abs(mean) > spread * 1e-9 else spread
    return round(mean, 2 - math.floor(math.log10(scale))) + 0.0 if scale else mean

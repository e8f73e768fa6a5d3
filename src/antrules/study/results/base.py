"""What the results of every task have."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.study.answers import Predictions, Truth
from antrules.study.intervals import Rate, Sample
from antrules.study.measures.bands import Positions, members
from antrules.study.measures.rules import RuleRows


class Headline(NamedTuple):
    """The one figure by which a model is judged. Higher is better."""

    name: str
    value: float
    low: float
    high: float
    baseline: float
    is_share: bool = False

    def text(self, figure: float) -> str:
        """Any figure on this scale."""
        return "unknown" if math.isnan(figure) else f"{figure:.1%}" if self.is_share else f"{figure:z.3f}"


@dataclass(frozen=True, eq=False, repr=False)
class Results(ABC):
    """Counts of rows are sums of their weights, and intervals are 95% ones.

    Attributes:
        folds: For each row, which model scored it.
        rule_rows: The rows of each rule, if one model scored them all.
        protected: For each protected column, each row's group.
    """

    truth: Truth
    predictions: Predictions
    sample: Sample
    folds: NDArray[Any]
    rule_rows: RuleRows | None = None
    protected: Mapping[str, pd.Categorical] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return int(self.sample.counts.sum().round())

    @property
    @abstractmethod
    def headline(self) -> Headline: ...

    @property
    @abstractmethod
    def gain(self) -> Rate:
        """By how much the predictions beat the simplest answer, on the same rows."""

    @property
    @abstractmethod
    def bands(self) -> pd.DataFrame | None:
        """What was predicted beside what happened, by band of the prediction."""

    @abstractmethod
    def rate(self, rows: Positions, named: int | None = None) -> Rate:
        """What happened to these rows, in one figure. Among several classes, `named` says which one to count."""

    @abstractmethod
    def group_figures(self) -> dict[str, Rate]:
        """The figures on which groups of people are compared."""

    def take(self, rows: Positions) -> Self:
        """The results on some of the rows, without their rules and groups."""
        values, scores, are_probabilities = self.predictions
        predictions = Predictions(values[rows], None if scores is None else scores[rows], are_probabilities)
        return replace(
            self,
            truth=self.truth.take(rows),
            predictions=predictions,
            sample=self.sample.take(rows),
            folds=self.folds[rows],
            rule_rows=None,
            protected={},
        )

    @cached_property
    def rules(self) -> pd.DataFrame | None:
        """For each rule: the `rows` that it decides or matches, and their `rate` with `rate_low` and `rate_high`."""
        if self.rule_rows is None:
            return None
        named = self.rule_rows.named
        rates = pd.DataFrame(map(self.rate, self.rule_rows.rows, named), columns=list(Rate._fields), dtype=float)
        rates.columns = pd.Index(["rate", "rate_low", "rate_high"])
        return self.rule_rows.frame().join(self._rule_counts(self.rule_rows.rows)).join(rates)

    @cached_property
    def by_group(self) -> pd.DataFrame | None:
        """A row for each `figure` of each `group` of each protected `column`, with its `value`, `low` and `high`."""
        found = []
        for column, groups in self.protected.items():
            for group, rows in zip(groups.categories, members(groups.codes, len(groups.categories)), strict=True):
                if len(rows):
                    part = self.take(rows)
                    found += [(column, group, part.n_rows, name, *rate) for name, rate in part.group_figures().items()]
        return pd.DataFrame(found, columns=["column", "group", "rows", "figure", *Rate._fields]) if found else None

    def to_dict(self) -> dict[str, Any]:
        """As JSON values. What cannot be measured is None."""
        frames = {"bands": self.bands, "rules": self.rules, "by_group": self.by_group}
        return {name: json_records(frame) for name, frame in frames.items() if frame is not None}

    def _rule_counts(self, parts: list[Positions]) -> pd.DataFrame:
        return pd.DataFrame({"rows": whole_counts([self.sample.weights[rows].sum() for rows in parts])})


def whole_counts(amounts: Any) -> NDArray[Any]:
    totals = np.asarray(amounts, np.float64)
    is_whole = totals.max(initial=0) < 2**53 and np.allclose(totals, totals.round(), rtol=1e-12, atol=0)
    return totals.round().astype(np.int64) if is_whole else totals


def json_figures(**figures: float) -> dict[str, float | None]:
    return {name: figure if math.isfinite(figure) else None for name, figure in figures.items()}


def json_records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")

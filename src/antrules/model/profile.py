"""What the training rows looked like, kept in a model so that later rows can be compared with them.

It names nobody: a bin holds ten rows or more, and its edges are round numbers well inside the column's range.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, ValidationError, convert, to_builtins
from numpy.typing import NDArray

from antrules.data.cuts import short_date
from antrules.data.dataset import Dataset, row_weights
from antrules.data.encoding import MISSING, Values, to_microseconds
from antrules.data.schema import Column, Kind, Schema, Target
from antrules.data.weights import rows_behind
from antrules.errors import InputError
from antrules.model.base import Model
from antrules.model.matching import Matcher
from antrules.model.retention import COMMON_ROWS, AnyModel
from antrules.model.syntax import Syntax

PROFILE = "profile"
SCORE = Column("score", Kind.NUMBER)

# Shares of this many rows are known to a third of a point, which is far finer than any alert.
_MOST_ROWS = 20_000
_TENTHS = np.arange(1, 10) / 10
# An edge may move past this share of the rows to reach a round number.
_LEEWAY = 0.03

Count = Annotated[int, Meta(ge=0, le=10**15)]


class Bins(Struct, frozen=True, omit_defaults=True):
    """How one column's values were spread. Its *cells* are the bins, then any other value, then a blank.

    Attributes:
        rows: The rows in each bin.
        blank: The rows without a value, or None if they were too few to tell of.
        edges: For numbers and dates: each bin but the last holds values up to its edge, and that edge too.
        categories: Otherwise: each bin's category.
    """

    rows: list[Count]
    blank: Count | None
    edges: list[float | datetime] = []
    categories: list[str] = []

    @property
    def n_cells(self) -> int:
        return len(self.rows) + 2

    def cells(self, column: Column, values: Values) -> NDArray[np.intp]:
        """The cell of each encoded value."""
        other = len(self.rows)
        if column.is_continuous:
            return np.where(np.isnan(values), other + 1, _cuts(self.edges).searchsorted(values))
        by_code = np.full(len(column.categories) + 2, other)
        by_code[[column.codes[category] for category in self.categories]] = np.arange(other)
        by_code[MISSING] = other + 1
        return by_code.take(values)

    def cell_rows(self, column: Column, n_rows: int) -> NDArray[np.float64]:
        """The rows in each cell, of `n_rows` in all."""
        rest = max(0, n_rows - sum(self.rows))
        if self.blank is not None:
            blank = self.blank
        else:
            blank = rest if column.is_continuous and self.rows else min(rest, COMMON_ROWS // 2)
        return np.array([*self.rows, max(0, rest - blank), blank], np.float64)

    def suits(self, column: Column) -> bool:
        if not column.is_continuous:
            return len(self.categories) == len(self.rows) and set(self.categories) <= column.codes.keys()
        if any(isinstance(edge, datetime) and edge.tzinfo for edge in self.edges):
            return False
        return len(self.edges) == max(0, len(self.rows) - 1) and bool((np.diff(_cuts(self.edges)) > 0).all())


class Profile(Struct, frozen=True, omit_defaults=True):
    """The training rows, or a sample of them.

    Attributes:
        columns: The bins of each column that the rules use.
        rules: The rows that each rule counts. Unlike the printed counts, these ignore how much a row matters.
        score: The bins of a scorecard's score.
        weighted: Whether the rows had weights, so that the printed counts are not counts of rows.
    """

    n_rows: Annotated[int, Meta(ge=1, le=10**15)]
    columns: dict[str, Bins]
    rules: list[Count] = []
    score: Bins | None = None
    weighted: bool = False


def profile_of(model: Model) -> Profile | None:
    """None for a model that was read from text, or saved in format 1."""
    if PROFILE not in model.origin:
        return None
    try:
        profile = convert(model.origin[PROFILE], Profile)
    except ValidationError as error:
        raise InputError(f"the model's profile is damaged ({error}); recount the model") from error
    # Simplifying the rules may have put a column out of use.
    columns = {name: profile.columns[name] for name in model.used_columns if name in profile.columns}
    described = [(bins, model.schema[name]) for name, bins in columns.items()]
    if not all(bins.suits(column) for bins, column in [*described, (profile.score or Bins([], 0), SCORE)]):
        raise InputError("the model's profile does not match its columns; recount the model")
    rules = profile.rules if len(profile.rules) == model.n_rules else []
    return Profile(profile.n_rows, columns, rules, profile.score, profile.weighted)


def with_profile(model: AnyModel, dataset: Dataset) -> AnyModel:
    """The model with a profile of these rows, which must be encoded by its own schema."""
    rows = _sample(dataset)
    columns = [model.schema[name] for name in binned_columns(model)]
    n_rows = dataset.n_rows if rows is None else len(rows)
    values = {column.name: dataset.values[column.name][slice(None) if rows is None else rows] for column in columns}
    bins = {column.name: bins_of(column, values[column.name]) for column in columns}
    profile = Profile(n_rows, bins, *_rule_figures(model, values, n_rows), dataset.weights is not None)
    return replace(model, origin={**model.origin, PROFILE: to_builtins(profile)})  # type: ignore[type-var]


def reprofiled(
    model: AnyModel, encoded: Mapping[str, Values], n_rows: int, weights: NDArray[np.float64] | None = None
) -> AnyModel:
    """The model with a profile of the rows that it was recounted on."""
    values = {name: encoded[name] for name in binned_columns(model)}
    if weights is not None:
        values = {name: cells[weights > 0] for name, cells in values.items()}
        n_rows = int(np.count_nonzero(weights))
        weights = row_weights(weights[weights > 0], n_rows)
    schema = Schema(tuple(model.schema[name] for name in values))
    return with_profile(model, Dataset(schema, values, Target("", (0,)), np.zeros(n_rows, np.int64), weights))


def has_rule_rows(model: Model) -> bool:
    """Whether the model's combiner gives one set of rows for each rule. A rule for several labels has several."""
    return hasattr(model, "combiner") and model.task != "labels"


def scores(model: Any, matcher: Matcher) -> NDArray[np.float64] | None:
    """Each row's score, if the model is a scorecard."""
    if model.combiner.has_default:
        return None
    decisions = model.decide(matcher)
    return decisions.by_row(np.asarray(model.outcome.explanation(decisions.says)["score"], np.float64))


def bins_of(column: Column, values: Values) -> Bins:
    """About ten bins of numbers or dates, or a bin for each common category."""
    if not column.is_continuous:
        n_blank, *counts = np.bincount(values.astype(np.intp) - MISSING, minlength=1).tolist()
        common = {name: count for name, count in zip(column.categories, counts, strict=False) if count >= COMMON_ROWS}
        return Bins(list(common.values()), _told(n_blank), categories=list(common))
    ordered = np.sort(values)
    n_known = int(ordered.searchsorted(np.nan))
    blank = _told(len(values) - n_known)
    if n_known < COMMON_ROWS:
        return Bins([], blank)
    candidates = _round_edges(column, ordered[:n_known])
    edges = []
    rows = []
    start = 0
    for edge, end in zip(candidates, ordered.searchsorted(_cuts(candidates), "right").tolist(), strict=True):
        if end - start >= COMMON_ROWS and n_known - end >= COMMON_ROWS:
            edges.append(edge)
            rows.append(end - start)
            start = end
    return Bins([*rows, n_known - start], blank, edges)


def _told(n_blank: int) -> int | None:
    return None if 0 < n_blank < COMMON_ROWS else n_blank


def _round_edges(column: Column, ordered: Values) -> list[float | datetime]:
    """An edge near each tenth of the rows. The nine lowest and highest values have no say in where it falls."""
    n_rows = len(ordered)
    inner = ordered[COMMON_ROWS - 1 : n_rows - COMMON_ROWS + 1]
    if len(inner) < 2:
        return []
    tenths = inner[(_TENTHS * (len(inner) - 1)).astype(np.intp)]
    # Rows of one value share a bin, so a tenth that falls among them gives way to both ends of their run.
    starts = inner.searchsorted(tenths, "left").tolist()
    ends = inner.searchsorted(tenths, "right").tolist()
    places = {start for start, end in zip(starts, ends, strict=True) if end - start > len(inner) / 10} | set(ends)
    between = short_date if column.kind is Kind.DATE else _roundest
    leeway = max(COMMON_ROWS // 2, int(_LEEWAY * n_rows))
    edges = []
    for place in sorted(places - {0, len(inner)}):
        reach = min(leeway, place // 3 + 1, (len(inner) - place) // 3 + 1)
        low = inner.item(place - reach)
        high = inner.item(place + reach - 1)
        if math.isfinite(high - low):
            edges.append(between(low, high))
    return edges


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of the gap. `short_number` would slow down a small fit."""
    middle = low / 2 + high / 2
    places = max(-300, -math.ceil(math.log10(high - low)))
    while abs(round(middle, places) - middle) > (high - low) / 4:
        places += 1
    return round(middle, places) + 0.0


def _cuts(edges: list[float | datetime]) -> NDArray[np.float64]:
    return np.array([to_microseconds(edge) if isinstance(edge, datetime) else edge for edge in edges], np.float64)


def binned_columns(model: Model) -> list[str]:
    """Shapes and free text list no categories, and have no bins."""
    return [name for name in model.used_columns if model.schema[name].is_continuous or model.schema[name].categories]


def _sample(dataset: Dataset) -> NDArray[np.intp] | None:
    """Positions of rows, or None for all. In a table of counts, a row appears as often as it was counted."""
    if dataset.weights is None or not dataset.schema.columns:
        return None if dataset.n_rows <= _MOST_ROWS else _places(dataset.n_rows)
    ends = np.minimum(rows_behind(dataset) + 1e-6, 2**36).astype(np.int64).cumsum()
    return ends.searchsorted(_places(int(ends[-1])), "right")


def _places(total: int) -> NDArray[np.intp]:
    """One row at random from each of many equal stretches."""
    if total <= _MOST_ROWS:
        return np.arange(total)
    bounds = np.linspace(0, total, _MOST_ROWS + 1).astype(np.intp)
    return bounds[:-1] + (np.random.default_rng(0).random(_MOST_ROWS) * np.diff(bounds)).astype(np.intp)


def _rule_figures(model: Any, values: Mapping[str, Values], n_rows: int) -> tuple[list[int], Bins | None]:
    if not has_rule_rows(model) or type(model.syntax) is not Syntax or len(values) < len(model.used_columns):
        return [], None
    matcher = Matcher(model.schema, values, n_rows)
    rules = [int(np.count_nonzero(rows)) for rows in model.combiner.coverage(model.rules, matcher)]
    scored = scores(model, matcher)
    return rules, None if scored is None else bins_of(SCORE, scored)

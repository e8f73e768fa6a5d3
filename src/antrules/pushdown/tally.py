"""A labelled table of any size as a small weighted one, which the ordinary code can count.

The engine groups the rows by the rules that they match and by their labels. Amounts are too varied to group by, so
each group becomes two rows that have its mean and its spread.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from antrules.data.encoding import encode
from antrules.data.schema import Column, Kind, Schema
from antrules.errors import InputError
from antrules.export.code.program import (
    Arithmetic,
    First,
    Formula,
    Product,
    Reading,
    Sum,
    Test,
    When,
)
from antrules.io.engines.base import Engine, Fetched
from antrules.io.reading import find_name, read_table
from antrules.model.base import Model
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.conditions import Condition, Operator
from antrules.model.matching import KnownMatches, Matched
from antrules.model.rule_model import RuleModel
from antrules.pushdown.checks import Oddities, oddities_in, oddity_sums
from antrules.pushdown.queries import has_query
from antrules.pushdown.sums import ROWS, Floor, grouped_sums
from antrules.study.labels import label_columns, labelled_rows, respelt, with_labels
from antrules.study.tasks import AMOUNT

Floats = NDArray[np.float64]

_FLAGS_IN_A_KEY = 30  # their sum fits in any engine's plain integer
_PROBED_ROWS = 1000
_DAY_MICROSECONDS = 86_400_000_000

_WEIGHT = "weight"
_LABELLED = "labelled"
_OFFSET = "offset"
_SQUARED_OFFSET = "squared offset"
_DAY = "day"


@dataclass(frozen=True)
class Tally:
    """The groups that have labels.

    Attributes:
        inputs: Stands in for the columns, for this model alone.
        counts: The rows behind each group.
        weights: Their total weight.
    """

    inputs: Matched
    labels: pd.DataFrame
    counts: Floats
    weights: Floats
    oddities: Oddities
    n_unlabelled: int

    @property
    def notices(self) -> list[str]:
        return [f"Dropped {self.n_unlabelled} row(s) without a label."] * bool(self.n_unlabelled)


def can_tally(model: Model) -> bool:
    """Trees, fuzzy rules and stacks count in ways that the matches alone do not settle."""
    return isinstance(model, RuleModel) and has_query(model)


def tally(
    model: Any,
    engine: Engine,
    targets: Sequence[str],
    weight: str | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    with_unseen: bool = False,
) -> Tally:
    """`targets` and `weight` name columns of the table. `options` are those of `read_table`."""
    sums = oddity_sums(model, with_unseen)
    if weight:
        sums["weighed"] = When([Condition(weight, Operator.AT_LEAST, 0.0)], 1)
    figures, labels = match_groups(model, engine, targets, sums, weight=weight, options=options)
    is_labelled = labels.notna().all(axis=1).to_numpy()
    if not is_labelled.any():
        raise InputError(f"no row has a value of {targets[0]!r}" if len(figures) else "the table has no rows")
    if weight and (figures["weighed"] < figures[ROWS])[is_labelled].any():
        raise InputError(f"the weight column {weight!r} has a value that is blank or negative")
    oddities = oddities_in(figures[is_labelled])
    n_unlabelled = round(figures.loc[~is_labelled, ROWS].sum())
    is_counted = is_labelled & (figures[_WEIGHT] > 0).to_numpy()
    figures = figures[is_counted]
    labels = labelled_rows(labels, list(targets))[0][is_counted[is_labelled]]
    labels = respelt(labels, label_columns(model, targets))
    inputs = MatchKeys(model).inputs(figures)
    return Tally(inputs, labels, figures[ROWS].to_numpy(), figures[_WEIGHT].to_numpy(), oddities, n_unlabelled)


def match_groups(
    model: Any,
    engine: Engine,
    targets: Sequence[str],
    sums: Mapping[str, Formula],
    *,
    weight: str | None = None,
    order: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each group's `MatchKeys`, `ROWS` and these sums; and its labels and its `order`, as a reader types them."""
    is_amount = bool(targets) and model.task == AMOUNT
    described = label_columns(model, targets) if targets else []
    described += [Column(weight, Kind.NUMBER)] if weight else []
    keys: dict[str, Formula | Floor] = dict(MatchKeys(model).keys)
    scale: Formula = Reading(weight) if weight else 1.0
    sums = {**sums, **({_WEIGHT: scale} if weight else {})}
    by_cell = [] if is_amount else list(targets)
    if is_amount:
        centre = _some_amount(engine, described[0])
        offset = Arithmetic(Reading(targets[0]), "-", centre)
        keys[_LABELLED] = When([Condition(targets[0], Operator.IS_KNOWN)], 1)
        sums |= {_OFFSET: Product([scale, offset]), _SQUARED_OFFSET: Product([scale, offset, offset])}
    is_dated = order is not None and _holds_moments(engine, order)
    if order is not None and is_dated:
        described.append(Column(order, Kind.DATE))
        keys[_DAY] = Floor(Arithmetic(Reading(order), "/", float(_DAY_MICROSECONDS)))
    elif order is not None:
        by_cell.append(order)
    schema = with_labels(model.schema, described)
    figures, stored = grouped_sums(engine, schema, keys, sums, [find_name(name, engine.names) for name in by_cell])
    figures[_WEIGHT] = figures[_WEIGHT if weight else ROWS]
    cells = pd.DataFrame(index=figures.index)
    if by_cell:
        cells = read_table(Fetched(engine, stored), schema=schema, columns=by_cell, **options or {})[by_cell]
    if is_dated:
        cells[order] = pd.to_datetime(figures[_DAY], unit="D")
    return _as_pairs(figures, cells, list(keys), targets[0], centre) if is_amount else (figures, cells)


class MatchKeys:
    """Formulas that tell which rules a row matches, and the way back from their values."""

    def __init__(self, model: RuleModel) -> None:
        self._schema: Schema = model.schema
        self._conjunctions = list(dict.fromkeys(rule.conditions for rule in model.rules if rule.conditions))
        slopes = [slope for rule in model.rules if (slope := getattr(rule, "slope", None))]
        self._starts = list(dict.fromkeys((slope.column, slope.low) for slope in slopes))
        self._tests: list[Test] = [*self._conjunctions]
        self._tests += [[Condition(name, Operator.ABOVE, low)] for name, low in self._starts]
        # In a list only the first match matters, which makes far fewer groups.
        self._is_list = type(model.combiner) is FirstMatch and bool(self._tests)
        self.keys: dict[str, Formula] = {}
        if self._is_list:
            self.keys["first"] = First(self._tests, range(len(self._tests) + 1))
        for start in () if self._is_list else range(0, len(self._tests), _FLAGS_IN_A_KEY):
            tests = self._tests[start : start + _FLAGS_IN_A_KEY]
            self.keys[f"flags {start}"] = Sum([When(test, 1 << place) for place, test in enumerate(tests)])

    def inputs(self, figures: pd.DataFrame) -> Matched:
        keys = {name: figures[name].to_numpy(np.int64) for name in self.keys}
        flags = [self._flag(keys, position) for position in range(len(self._tests))]
        # A slope counts the rows above its start, so any value on the right side of every start will do.
        values = {name: np.full(len(figures), -np.inf) for name, _ in self._starts}
        for (name, low), is_above in zip(self._starts, flags[len(self._conjunctions) :], strict=True):
            values[name] = np.where(is_above, np.maximum(values[name], np.nextafter(low, np.inf)), values[name])
        covered = dict(zip(self._conjunctions, flags, strict=False))
        return Matched.of(KnownMatches(self._schema, values, len(figures), covered))

    def _flag(self, keys: Mapping[str, NDArray[np.int64]], position: int) -> NDArray[np.bool_]:
        if self._is_list:
            return keys["first"] == position
        place = position % _FLAGS_IN_A_KEY
        return keys[f"flags {position - place}"] >> place & 1 == 1


def _holds_moments(engine: Engine, name: str) -> bool:
    """If so, the rows are grouped by day."""
    return pa.types.is_timestamp(engine.first_rows([find_name(name, engine.names)], _PROBED_ROWS).column(0).type)


def _some_amount(engine: Engine, column: Column) -> float:
    """Squares are taken about this, or those of large amounts would lose their spread."""
    rows = Fetched(engine, engine.first_rows([find_name(column.name, engine.names)], _PROBED_ROWS))
    amounts = encode(column, read_table(rows, schema=Schema((column,)), columns=[column.name])[column.name])
    known = amounts[np.isfinite(amounts)]
    return float(np.median(known)) if len(known) else 0.0


def _as_pairs(
    figures: pd.DataFrame, cells: pd.DataFrame, keys: Sequence[str], target: str, centre: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    weights = figures[_WEIGHT].where(figures[_WEIGHT] > 0, 1.0)
    means = (figures[_OFFSET] / weights).where(figures[_LABELLED] == 1)
    spreads = np.sqrt((figures[_SQUARED_OFFSET] / weights - means**2).clip(lower=0.0))
    halves = figures.assign(**{name: figures[name] / 2 for name in figures.columns if name not in keys})
    pairs = [cells.assign(**{target: centre + means + side * spreads}) for side in (-1, 1)]
    return pd.concat([halves, halves], ignore_index=True), pd.concat(pairs, ignore_index=True)

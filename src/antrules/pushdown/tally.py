"""A labelled table of any size as a small weighted one, which the ordinary code can count.

The engine groups the rows by the rules that they match and by their labels. Amounts are too varied to group by, so
each group becomes two rows that have its mean and its spread.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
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
from antrules.io.inference.measures import whole_if_possible
from antrules.io.reading import find_name, read_table
from antrules.model.base import Model
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.conditions import Condition, Operator
from antrules.model.matching import KnownMatches, Matched
from antrules.model.rule_model import RuleModel
from antrules.pushdown.checks import Oddities, oddities_in, oddity_sums
from antrules.pushdown.queries import has_query
from antrules.pushdown.sums import ROWS, grouped_sums
from antrules.study.labels import label_columns, respelt, with_labels
from antrules.study.tasks import AMOUNT

Floats = NDArray[np.float64]

_FLAGS_IN_A_KEY = 30  # their sum fits in any engine's plain integer
_PROBED_ROWS = 1000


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
    model: Any, engine: Engine, targets: Sequence[str], weight: str | None = None, options: Mapping[str, Any] = {}
) -> Tally:
    """`targets` and `weight` name columns of the table. `options` are those of `read_table`."""
    matches = MatchKeys(model)
    answers = label_columns(model, targets)
    schema = with_labels(model.schema, [*answers, *([Column(weight, Kind.NUMBER)] if weight else [])])
    keys = dict(matches.keys)
    sums = oddity_sums(model)
    scale: Formula = 1.0
    if weight:
        scale = sums["weight"] = Reading(weight)
        sums["weighed"] = When([Condition(weight, Operator.AT_LEAST, 0.0)], 1)
    stored = [find_name(name, engine.names) for name in targets]
    if model.task == AMOUNT:
        centre = _some_amount(engine, stored[0], answers[0])
        keys["labelled"] = When([Condition(targets[0], Operator.IS_KNOWN)], 1)
        offset = Arithmetic(Reading(targets[0]), "-", centre)
        sums |= {"offset": Product([scale, offset]), "squared offset": Product([scale, offset, offset])}
        figures = grouped_sums(engine, schema, keys, sums).figures
        labels = pd.DataFrame({targets[0]: np.where(figures["labelled"], centre, np.nan)})
    else:
        figures, cells = grouped_sums(engine, schema, keys, sums, stored)
        labels = read_table(Fetched(engine, cells), schema=schema, columns=targets, **options)[list(targets)]
    is_labelled = labels.notna().all(axis=1).to_numpy()
    if not is_labelled.any():
        raise InputError(f"no row has a value of {targets[0]!r}" if len(figures) else "the table has no rows")
    n_unlabelled = int(figures.loc[~is_labelled, ROWS].sum())
    figures = figures[is_labelled]
    oddities = oddities_in(figures, model.used_columns)
    if weight and (figures["weighed"] < figures[ROWS]).any():
        raise InputError(f"the weight column {weight!r} has a value that is blank or negative")
    figures = figures.assign(weight=figures["weight" if weight else ROWS])
    labels = labels[is_labelled][figures["weight"].to_numpy() > 0]
    figures = figures[figures["weight"] > 0]
    if model.task == AMOUNT:
        figures, labels = _as_pairs(figures, targets[0], centre)
    else:
        labels = _as_trained(labels, answers)
    counts = figures[ROWS].to_numpy()
    weights = figures["weight"].to_numpy()
    return Tally(matches.inputs(figures), labels, counts, weights, oddities, n_unlabelled)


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


def _some_amount(engine: Engine, stored: str, column: Column) -> float:
    """Squares are taken about this, or those of large amounts would lose their spread."""
    rows = Fetched(engine, engine.first_rows([stored], _PROBED_ROWS))
    amounts = encode(column, read_table(rows, schema=Schema((column,)), columns=[column.name])[column.name])
    known = amounts[np.isfinite(amounts)]
    return float(np.median(known)) if len(known) else 0.0


def _as_pairs(figures: pd.DataFrame, target: str, centre: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    means = (figures["offset"] / figures["weight"]).to_numpy()
    spreads = np.sqrt(np.maximum(0.0, (figures["squared offset"] / figures["weight"]).to_numpy() - means**2))
    halves = figures.assign(**{ROWS: figures[ROWS] / 2, "weight": figures["weight"] / 2})
    amounts = centre + np.concatenate([means - spreads, means + spreads])
    return pd.concat([halves, halves]), pd.DataFrame({target: amounts})


def _as_trained(labels: pd.DataFrame, answers: Sequence[Column]) -> pd.DataFrame:
    labels = labels.reset_index(drop=True)
    for name in labels:
        if labels[name].dtype.kind == "f":  # only the blanks made floats of 0 and 1
            labels[name] = whole_if_possible(labels[name].to_numpy())
    return respelt(labels, answers)
